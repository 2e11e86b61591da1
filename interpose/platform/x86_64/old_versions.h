/* See versions.h. */
#pragma once

#define POSIX_SPAWN_VERSION "GLIBC_2.2.5"
#define QUICK_EXIT_VERSION "GLIBC_2.10"
