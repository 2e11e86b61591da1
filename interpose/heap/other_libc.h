/* Counting the heap calls in dlmopen's namespaces, which nothing can be preloaded into.
 *
 * The symbols of a namespace's libc are pointed here before anything is bound to them. The blocks
 * still come from that libc: only it cleans up after the threads that it starts, and locks its heap
 * around the forks that it makes.
 */
#pragma once

/* Call before the shim makes any key of thread-specific data. */
void other_libc_boot(void);

/* Call when the loader asks for an array of VERSION_ENTRY_BYTES. */
void other_libc_capture(void);
