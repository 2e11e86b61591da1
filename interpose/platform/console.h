/* The stderr that the program started with. The shim writes nowhere else: once the program has
 * closed it, descriptor 2 may be one of its data files. */
#pragma once

#include "stats/text/style.h"

/* Notes which file stderr is, at boot. */
void console_start(char *const *environment);

/* Keeps a duplicate, for programs whose exit handlers close stderr. Call as exit begins. */
void console_hold(void);

/* That duplicate, or a negative number. */
int console_held_fd(void);

struct text_style console_style(void);

/* Raises no signal, and gives up on a pipe that nobody reads. */
void console_write(const char *text);
