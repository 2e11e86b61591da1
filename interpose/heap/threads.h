/* The life of a thread, as the shim sees it:
 *
 *   new      it has made no heap call, and has no struct thread
 *   active   it has an arena, and an allowance
 *   ending   its destructors are running; later calls still count, each published at once
 *   gone     the kernel no longer knows it; the next new thread closes its arena and reuses it
 *
 * Nothing thresholds a thread's last call, which is why only the kernel can say that it is gone.
 */
#pragma once

#include "interpose/heap/thread.h"

void threads_boot(void);

/* No key of thread-specific data that the shim uses is higher. */
pthread_key_t threads_last_key(void);

/* Gives the calling thread an arena. NULL without memory. */
struct thread *thread_start(void);

/* Returns whether every other thread is sure to see, in any heap call that it has yet to end, what
 * this one has written. */
bool threads_notice(const struct thread *caller);

/* Adds what this process's threads have allocated less what they have freed, by enum size_kind. In
 * a forked child that has not called threads_forget, those are the parent's. */
void threads_add_levels(struct level levels[SIZE_KINDS]);
void threads_forget(void);

/* Reads the names of all threads again, since they can also be set through /proc. */
void threads_read_names(void);

/* The kernel has taken this name. A thread that has not allocated yet reads it when it does. */
void thread_follow_renaming(pthread_t handle, const char *name);
