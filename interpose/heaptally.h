/* heaptally's API, for C and C++.
 *
 * There is nothing to link. Each function looks for the preloaded library once, and does nothing if
 * it is not there. The library exports the same names, for dlsym, ctypes and other languages.
 *
 * Names are copied, and cut to 127 bytes. Any thread may call any function, but not from a signal
 * handler. None of them allocates from the heap that is being measured.
 */
#ifndef HEAPTALLY_H
#define HEAPTALLY_H

#include <stddef.h>
#include <stdint.h>

/* Set `size` to the sizeof a struct before passing it. Fields are only ever added at the end. */

struct heaptally_totals {
    size_t size;
    int64_t allocations;
    int64_t frees;
    int64_t allocated_bytes;
    int64_t live_blocks;
    int64_t live_bytes;
    int64_t peak_bytes;
    int64_t peak_error_bytes;
};

struct heaptally_epoch_figures {
    size_t size;
    int64_t number;   /* from 1; 0 when there is no such epoch */
    int64_t start_ns; /* since the process started */
    int64_t end_ns;
    int64_t before_bytes;
    int64_t after_bytes;
    int64_t peak_bytes;
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t frees;
    int64_t freed_bytes;
    int64_t kept_blocks; /* born in it and live now */
    int64_t kept_bytes;
    int64_t pause_ns;
    char label[128];
};

struct heaptally_task_figures {
    size_t size;
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t peak_bytes; /* above its start */
    int64_t net_bytes;  /* allocated less freed */
};

#ifdef HEAPTALLY_LIBRARY
#define HEAPTALLY_PROCEDURE(name, parameters, arguments) void name parameters;
#define HEAPTALLY_FUNCTION(name, parameters, arguments) int name parameters;
#else
#include <dlfcn.h>

/* A weak reference would be simpler, but the linker sets it to null in a program that is
 * not PIE. */
static inline void *heaptally_find_(void **known, const char *name)
{
    void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!found) {
        found = dlsym(NULL, name);
        if (!found && dlerror())
            found = known;
        __atomic_store_n(known, found, __ATOMIC_RELAXED);
    }
    return found == known ? NULL : found;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HEAPTALLY_FIND_(type, name, parameters)   \
    static void *known;                           \
    void *found = heaptally_find_(&known, #name); \
    type(*function) parameters;                   \
    __builtin_memcpy(&function, &found, sizeof found)
#define HEAPTALLY_PROCEDURE(name, parameters, arguments) \
    static inline void name parameters                   \
    {                                                    \
        HEAPTALLY_FIND_(void, name, parameters);         \
        if (function)                                    \
            function arguments;                          \
    }
#define HEAPTALLY_FUNCTION(name, parameters, arguments) \
    static inline int name parameters                   \
    {                                                   \
        HEAPTALLY_FIND_(int, name, parameters);         \
        return function ? function arguments : 0;       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

/* A phase says when. Phases belong to the whole process and nest: new blocks go to the latest one
 * still open. A thread ends the latest that it began itself. */
HEAPTALLY_PROCEDURE(heaptally_phase_begin, (const char *name), (name))
HEAPTALLY_PROCEDURE(heaptally_phase_end, (void), ())

/* A tag says what. Tags belong to the calling thread and nest. */
HEAPTALLY_PROCEDURE(heaptally_tag_begin, (const char *name), (name))
HEAPTALLY_PROCEDURE(heaptally_tag_end, (void), ())

/* A task says for whom. It counts the calling thread's own calls, and phases begun in it are that
 * thread's alone. heaptally_task_limit bounds the net growth of the open task. */
HEAPTALLY_PROCEDURE(heaptally_task_begin, (const char *name), (name))
HEAPTALLY_PROCEDURE(heaptally_task_limit, (size_t bytes), (bytes))

/* Closes the epoch and saves a profile. */
HEAPTALLY_PROCEDURE(heaptally_snapshot, (const char *label), (label))

/* These return 1 after filling in their structs, any of which may be NULL. They return 0 when
 * nothing was measured, so that a test can tell that from "no allocations". */
HEAPTALLY_FUNCTION(heaptally_task_end, (struct heaptally_task_figures * figures), (figures))
HEAPTALLY_FUNCTION(heaptally_stats, (struct heaptally_totals * totals), (totals))
HEAPTALLY_FUNCTION(heaptally_epoch,
                   (struct heaptally_epoch_figures * current, struct heaptally_epoch_figures *last),
                   (current, last))

#endif
