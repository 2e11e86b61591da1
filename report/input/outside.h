/* Splitting the resident memory of a running process that takes no part.
 *
 * The kernel's list of mappings gives files and shared memory. Stacks, static data and what each
 * site mapped also need a look at the process's memory, which a debugger would be allowed. What is
 * left is the heap, and only the process can tell what is not pinned of that from its allocator's
 * and heaptally's tables.
 */
#pragma once

#include "stats/read/collect.h"

/* Fills in the residency and the pinning of a process that has just been read, if the kernel will
 * tell. */
void outside_split(pid_t pid, struct recovered *found, struct scratch *scratch);
