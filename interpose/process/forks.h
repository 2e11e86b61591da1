/* Every way to fork that can be seen. Signals wait meanwhile. */
#pragma once

#include "stats/basics.h"

/* Registers fork handlers, which must be the oldest: those run closest to the fork on both sides.
 */
void forks_boot(void);

/* Whether this system call returns in a child with memory of its own. */
bool system_call_forks(long number, long first_argument);

/* Around a fork that runs no handlers. */
void forks_before_bare(void);
void forks_after(bool is_child);

/* Makes other threads' forks wait, if one could deadlock with popen. Returns whether it has, and
 * forks_release must follow. */
bool forks_hold_for_popen(void);
void forks_release(void);
