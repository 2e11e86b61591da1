/* A grid on the screen. */
#pragma once

#include "report/top/canvas.h"
#include "report/top/grid.h"

/* The titles, the rows or else `when_empty`, and a last line about the chosen row. */
void grid_draw(struct grid *grid, struct band band, const char *when_empty);

/* Acts on the keys that move and sort, and ignores the others. */
void grid_press(struct grid *grid, int key);

enum look look_of_growth(int64_t bytes);
