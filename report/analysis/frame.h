#pragma once

#include "stats/blame/frame.h"

/* What frame_write_place writes. Free it with g_free. */
char *frame_place(const struct frame *frame);
