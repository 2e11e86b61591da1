/* What this program image is. It is noted at boot, before the program can change or hide it. */
#pragma once

#include "interpose/loader/objects.h"
#include "interpose/platform/environment.h"
#include "stats/count/start.h"

struct image {
    const char *rival;   /* a library whose malloc comes before ours, or NULL */
    bool is_sanitized;   /* AddressSanitizer or the like has the heap, and must have it unchanged */
    bool has_own_malloc; /* the executable's, which may or may not pass calls on to us */
    bool is_in_environment; /* the shim came through LD_PRELOAD, by its own name */
    struct attachment attachment;
    pid_t run_pid;
    int64_t run_id;
    int64_t rank;
    char program[NAME_BYTES];
    const char *first_argument; /* where the kernel put it; servers write their titles over it */
    size_t argument_bytes;
    char arguments[MAX_TEXT_BYTES]; /* each terminated; a longer list ends in "..." */
};

INTERNAL extern struct image image;

void image_describe(const struct objects *objects);

/* Whether the process has changed its root folder, so that our paths mean other places. */
bool image_has_left_root(void);

bool names_shim(char *const *environment);

/* Puts the title that the process has now in its record. */
void image_note_title(struct record *record);

/* If not, every call is passed on as it came. */
static inline bool image_is_measurable(void)
{
    return !is_privileged() && !image.rival && !image.is_sanitized;
}

/* Says why this process is not being measured. */
void image_explain_unmeasured(void);
