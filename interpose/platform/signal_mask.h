/* Keeping signals out of the shim's own I/O, and the ones that it raises away from the program. */
#pragma once

#include "stats/host/lock.h"

/* glibc keeps this signal for setuid: a program can neither block nor handle it through libc. */
enum { SETXID_SIGNAL = 33 };

struct saved_signals {
    uint64_t mask;    /* the program's */
    uint64_t pending; /* before we began */
};

/* Blocks every signal in this thread. */
struct saved_signals signals_block(void);

/* Takes a lock while signals are blocked. The leak scan can stop this thread for as long as it
 * waits. */
void lock_take_stoppably(struct lock *lock);

/* Discards any SIGPIPE or SIGXFSZ raised since, and restores the mask. */
void signals_restore(struct saved_signals signals);
