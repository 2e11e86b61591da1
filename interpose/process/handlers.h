/* The program's signal handlers, and the snapshot signal.
 *
 * The program sets and sees its own actions. The kernel has them too, with our handler in front, so
 * that none of the program's runs in the middle of the shim. There it could find a lock taken,
 * where glibc's malloc takes none. Signals that report a fault are left alone.
 */
#pragma once

#include <signal.h>

/* Also takes the snapshot signal, unless the settings name none. */
void handlers_boot(void);

/* The calling thread's alternate stack is this one now. */
void handlers_note_stack(const stack_t *stack);

/* As sigaction. */
int handlers_exchange(int number, const struct sigaction *action, struct sigaction *old_action);
