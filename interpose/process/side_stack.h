#pragma once

/* Calls `work` on a roomy stack of the shim's own. There is one such stack: the caller holds the
 * dump lock, and has blocked signals. */
void side_stack_run(void (*work)(void *context), void *context);
