/* What differs in old versions of glibc. See versions.h. aarch64 never had the old posix_spawn. */
#pragma once

#define QUICK_EXIT_VERSION "GLIBC_2.17"

/* A thread's descriptor before 2.34, and which list of stacks is the cache: see thread_stacks.c. */
enum { OLD_DESCRIPTOR_BYTES = 1792, OLD_LINK_OFFSET = 192, OLD_PLACE_OF_CACHE = 0 };
