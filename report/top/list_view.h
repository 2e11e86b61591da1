/* The screen that lists the profiled processes, and the records that killed ones left. */
#pragma once

#include "report/input/watch.h"
#include "report/top/canvas.h"

struct list_view;

struct list_view *list_view_open(void);
void list_view_close(struct list_view *view);

void list_view_read(struct list_view *view);
void list_view_draw(struct list_view *view, struct band band);
void list_view_press(struct list_view *view, int key);

/* NULL when the list is empty. */
const struct found_record *list_view_chosen(const struct list_view *view);
