/* The signals by which a user ends a command. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Ends with 0. */
extern const int interruptions[];

/* Blocks them, and returns the old mask. The next two are for that time. */
sigset_t interruptions_hold(void);
bool is_interrupted(void);
void interruptions_forget(void);

/* Gives a handler for one use to those that are neither ignored nor handled, and returns them. */
sigset_t interruptions_handle_once(void (*handler)(int number));
