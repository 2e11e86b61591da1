#pragma once

#include <unistd.h>

/* The kernel's, which on aarch64 is 4, 16 or 64 KiB. */
#define PAGE ((size_t)getpagesize())
