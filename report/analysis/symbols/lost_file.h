/* A binary that was replaced or deleted, but that a running process still has. */
#pragma once

#include <sys/types.h>

/* Opens the library with this build id, in hex, or returns -1. Only root may open the file itself.
 * Others get a copy of what was loaded of it, which names the functions that it exports. */
int lost_library_open(pid_t pid, const char *build_id);
