/* Opening files without disturbing the program's descriptors.
 *
 * A new descriptor gets the lowest free number, which another thread may have just closed in order
 * to reopen it. So with threads, file work is done by a thread of ours with a table of its own. It
 * lives only for that work, has the caller's thread-local storage and stack, and takes no signal.
 */
#pragma once

#include "stats/basics.h"

/* The work sees only stderr, and our duplicate of it. False, with nothing done, if the program has
 * threads and ours cannot be started. */
bool descriptors_apart(void (*work)(void *context), void *context);

/* For work that must be done even then. */
static inline void descriptors_apart_if_possible(void (*work)(void *context), void *context)
{
    if (!descriptors_apart(work, context))
        work(context);
}
