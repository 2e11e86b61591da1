/* Which process this is, whichever way it was forked. */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/basics.h"

#include <sys/types.h>

/* 0 in a child whose fork ran no handlers, until it starts counting. */
INTERNAL extern pid_t own_pid;
INTERNAL extern bool fork_was_seen;

/* How many of this image's ancestors counted before they forked. */
INTERNAL extern int64_t fork_depth;

/* Arranges for WIPED_ON_FORK. */
void fork_boot(void);

/* First of all in a child, wherever a fork can be seen. */
void fork_note_child(void);

/* For a new child. It is right even if a filter forbids asking, unless libc did not fork. */
pid_t fork_find_pid(void);

/* Such a child shares its parent's memory, and must leave that alone. */
bool is_vfork_child(void);
