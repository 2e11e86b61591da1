/* What the command asks of the library that it loads into a running process. */
#pragma once

#include "stats/record/layout.h"

#define ATTACH_LIBRARY "libheaptally-attach.so"

/* The library's function that takes a request. */
#define ATTACH_SERVE "heaptally_serve"

/* Its pointer to one of these. */
#define ATTACH_GATE "heaptally_gate"

/* A pointer to ATTACH_SERVE, once the loader has done its work. */
#define ATTACH_LOADED "heaptally_loaded"

struct gate_state {
    /* The number of this attachment, or 0 while calls are not counted. The command clears it first,
     * so that threads have left the library by the time it asks to stop. */
    int64_t round;
    int64_t has_tables; /* from a start until a stop is done */
};

enum attach_action { ATTACH_START, ATTACH_STOP, ATTACH_CANCELLED };

enum attach_answer {
    ATTACH_UNANSWERED,
    ATTACH_DONE,
    ATTACH_BUSY, /* a thread is still in a call that was counted */
    ATTACH_OTHER_VERSION,
    ATTACH_NO_RECORD,
};

struct attach_request {
    uint32_t layout; /* the first three members stay, in every version */
    int32_t answer;  /* enum attach_answer */
    /* A signal that the process ignores, or 0. The thread sends it to itself when it has answered,
     * which stops it only if the command is still there. */
    int32_t bell;
    int32_t action; /* enum attach_action */
    bool locks_memory;
    bool has_collector; /* it may stop its threads with a signal, and then look at their stacks */
    struct attachment attachment;
    /* As on a new process's stack: a count, the arguments, and an environment of settings. */
    const long *start;
};
