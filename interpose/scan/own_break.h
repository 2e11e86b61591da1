/* What the program took with sbrk, which lies amid glibc's heap. */
#pragma once

#include "interpose/platform/range.h"

/* From the first byte of it to the last, with whatever glibc took in between. */
struct range own_break_range(void);
