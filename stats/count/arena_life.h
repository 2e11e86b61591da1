/* An arena from its thread's first call to its last. */
#pragma once

#include "stats/count/arena.h"

/* Makes a zeroed or closed `arena` a new thread's. False without memory. */
bool arena_open(struct arena *arena, struct record *record, const char *name);

/* Begins in a forked child what the forking thread had open in `parent`, and so will end. */
void scopes_inherit(struct arena *arena, const struct arena *parent);

/* The thread is ending. Its phases end, and any later call is published at once. */
void arena_retire(struct arena *arena);

/* The thread is gone; any thread may call this. Its figures stay under its name. */
void arena_close(struct arena *arena);

/* Any thread may call this. Blocks that the thread has already allocated take the new name too. */
void arena_rename(struct arena *arena, const char *name);
