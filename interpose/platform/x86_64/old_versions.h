/* What differs in old versions of glibc. See versions.h. */
#pragma once

#define POSIX_SPAWN_VERSION "GLIBC_2.2.5"
#define QUICK_EXIT_VERSION "GLIBC_2.10"

/* A thread's descriptor before 2.34, and which list of stacks is the cache: see thread_stacks.c. */
enum { OLD_DESCRIPTOR_BYTES = 2304, OLD_LINK_OFFSET = 704, OLD_PLACE_OF_CACHE = 1 };
