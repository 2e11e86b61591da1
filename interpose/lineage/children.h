/* Children of posix_spawn, popen and system, which run none of our code before their exec. */
#pragma once

#include <sys/types.h>

void children_add(pid_t pid);

/* For popen and system, which do not tell their child's pid. */
void children_expect_shell(void);

/* A child that has not got as far as looking for its parent would take itself for a root once that
 * is gone. This leaves each such child a note. For the last dump of an image. */
void children_leave_notes(void);
