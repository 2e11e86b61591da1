/* What top says about its keys. */
#pragma once

#include "report/top/canvas.h"

void keys_draw_help(struct band band);

/* As many of the view's keys as fit on one line. */
void keys_draw_hints(struct pen *pen, bool on_list);
