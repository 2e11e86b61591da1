/* How a process is measured: `--some-name=V` to the command, HEAPTALLY_SOME_NAME=V to the shim. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/settings/option.h"

enum allocator_choice { ALLOCATOR_AUTO, ALLOCATOR_JEMALLOC, ALLOCATOR_NATIVE };
enum peak_mode { PEAK_BOUNDED, PEAK_EXACT };
enum limit_action { LIMIT_FAIL, LIMIT_ABORT, LIMIT_SNAPSHOT };

struct settings {
    const char *output; /* NULL for the default; points into the text that it was parsed from */
    bool quiet;
    int signal;           /* 0 for none */
    int allocator;        /* enum allocator_choice */
    int peak;             /* enum peak_mode */
    int stacks;           /* enum stacks_mode */
    int64_t sample_bytes; /* 0 adapts to the heap */
    int64_t keep_snapshots;
    int64_t keep_profiles; /* 0 for all */
    int64_t limit;         /* 0 for none */
    int on_limit;          /* enum limit_action */
    bool leaks;
    const char *phase_source; /* see phase_source.h; NULL without --phase-at */
};

/* The rows that fill a struct settings. */
extern const struct option_row measuring_options[];

/* Set by `heaptally run` to its own pid. It reports at the end, so the shim does not. */
#define RUN_VARIABLE "HEAPTALLY_RUN"

struct variable_name {
    char text[48];
};

/* "on-limit" gives HEAPTALLY_ON_LIMIT. Returned by value, as in units.h. */
struct variable_name option_variable(const struct option_row *option);

/* Fills in the defaults, then what the environment sets. A bad value keeps the default and gets a
 * line in `warnings`, escaped and starting "heaptally: ". An empty value counts as unset. */
void settings_from_environment(struct settings *settings, char *const *environment,
                               struct writer *warnings);

/* Applies one option's variable, if it is set. Refuses as option_set does. */
bool setting_from_environment(const struct option_row *option, struct settings *settings,
                              char *const *environment, char problem[PROBLEM_BYTES]);

/* Once all are read: --leaks and --phase-at need every stack. */
void settings_apply_implications(struct settings *settings);
