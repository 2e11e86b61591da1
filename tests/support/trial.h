/* Tries a story from tests/harm: with no preload, then in each mode of the shim. Every run must end
 * with status 0 and the same output, and its figures must be those that the story counted. */
#pragma once

#include "tests/support/test.h"

#define HARM(name) BUILD_FOLDER "/tests/harm/" name

/* A launcher that starts the story under a limit, as prlimit spells it. */
#define UNDER(limit) ARGS("prlimit", limit, "env")

struct trial {
    const char *program;
    const char *story;
    const char *setting; /* NAME=VALUE, for every run */

    /* Is not preloaded. It is given NAME=VALUE and a command, as env is. */
    const char *const *launcher;

    /* Called while the story runs, before its input ends. */
    void (*meanwhile)(struct job *job, bool preloaded);

    /* Further demands on each preloaded run. */
    void (*check)(const struct job *job, json_t *process);

    /* If set, the output is one number, which may be this much higher than with no preload. */
    int64_t allowance;

    int threads;        /* libc keeps a small block for each */
    int64_t slop_bytes; /* what else may be live, or missing */
    bool confined;      /* it may leave a record instead of a profile */
    bool needs_glibc;   /* so it is not tried on a jemalloc that the user insists on */
    bool fileless;      /* it can leave neither, and so asks the API for its figures */
};

/* TEST_STORY(story, program, .threads = 2) */
#define TEST_STORY(name, ...)                                                     \
    TEST(name)                                                                    \
    {                                                                             \
        assert_unharmed(&(struct trial){.story = #name, .program = __VA_ARGS__}); \
    }

void assert_unharmed(const struct trial *trial);

enum { TRIAL_MODES = 4 };

/* Each is a setting. The first leaves everything at its default. */
extern const char *const trial_modes[TRIAL_MODES];

/* Waits for a thread that the test traces to stop or end, and returns its id. */
pid_t await_traced(int *status);
