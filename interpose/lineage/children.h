/* Children that have no record yet: those of posix_spawn, popen and system run none of our code
 * before their exec, and one of fork starts counting only at its first heap call. */
#pragma once

#include "stats/basics.h"

#include <sys/types.h>

void children_add(pid_t pid);

/* For fork, vfork, popen and system, which do not tell us their child's pid. */
void children_expect_unnamed(void);

/* Whether this image has started any, but by a raw system call. */
bool children_were_started(void);

/* A child that has not got as far as looking for its parent would take itself for a root once that
 * is gone, and the run would seem to have ended. This leaves each such child a note. For the last
 * dump of an image. */
void children_leave_notes(void);
