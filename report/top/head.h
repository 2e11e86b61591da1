/* The first lines of a process's screen: its name, and its totals. */
#pragma once

#include "report/input/watch.h"

/* Growth counts from `base`. Returns how many rows it took. */
int head_draw(const struct watch *watch, const struct timeline_point *base, int row);
