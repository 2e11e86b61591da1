/* Standing between a command and whoever signals it, without changing what the command sees. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Before fork: holds back the signals that will be passed on. */
void relay_begin(void);

/* In the child: brings back the mask and dispositions that heaptally was started with. */
void relay_undo(void);

/* Passes signals on until the child ends, and leaves it to be waited for. `meanwhile`, if not NULL,
 * is called now and then, and says in how many nanoseconds again. */
void relay_until_exit(pid_t child, int64_t (*meanwhile)(void *context), void *context);

/* Lets the signals that ask a program to stop act on heaptally again. The others stay held, so
 * that a late request for a snapshot, or a closed stderr, does not lose the report. */
void relay_end(void);

/* Whether one of those signals has come while a child ran, whatever the child made of it. */
bool relay_was_interrupted(void);

/* Returns the child's exit status, or dies of its signal, so that a shell sees the same end. */
int relay_exit_status(int wait_status);
