/* See versions.h. glibc came to aarch64 after posix_spawn had changed. */
#pragma once

#define QUICK_EXIT_VERSION "GLIBC_2.17"
