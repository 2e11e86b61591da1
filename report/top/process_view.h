/* The screen for one process: its figures, its chart, and a choice of tables. */
#pragma once

#include "report/input/watch.h"
#include "report/top/canvas.h"

struct process_view;

/* Returns NULL if the record cannot be read. */
struct process_view *process_view_open(const struct found_record *record, GError **error);
void process_view_close(struct process_view *view);

void process_view_read(struct process_view *view);
void process_view_draw(struct process_view *view, struct band band);

/* Returns whether the view now needs a reading. */
bool process_view_press(struct process_view *view, int key);

/* Returns what to tell the user, to be freed. */
char *process_view_snapshot(struct process_view *view);
