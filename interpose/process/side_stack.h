#pragma once

/* Calls `work` on a roomy stack of the shim's own, or not at all if there is no memory for one.
 * There is one such stack: the caller holds the dump lock, and has blocked signals. */
void side_stack_run(void (*work)(void *context), void *context);
