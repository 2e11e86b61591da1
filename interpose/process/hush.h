/* Keeping signals out of the shim's own I/O, and the ones that it raises away from the program. */
#pragma once

#include "stats/host/lock.h"

struct hush {
    uint64_t mask;    /* the program's */
    uint64_t pending; /* before we began */
};

/* Blocks every signal in this thread. */
struct hush hush_begin(void);

/* Takes a lock while hushed. The leak scan can stop this thread for as long as it waits. */
void hush_take_lock(struct lock *lock);

/* Discards any SIGPIPE or SIGXFSZ raised since, and restores the mask. */
void hush_end(struct hush hush);
