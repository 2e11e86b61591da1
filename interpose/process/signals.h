/* The snapshot signal, shared with the program.
 *
 * The program sets and sees its own action for it. The kernel has that action too, with our handler
 * in front, except that an ignored signal is really ignored.
 */
#pragma once

/* Installs our handler, unless the settings name no signal. */
void signals_boot(void);

/* Takes a snapshot now, or when the thread leaves the shim. Safe in a signal handler. */
void signals_take_snapshot(void);
