#pragma once

#include "stats/blame/frame.h"

/* "file.c:12" by base name, or else the module unless the name says it. Free it with g_free. */
char *frame_place(const struct frame *frame);
