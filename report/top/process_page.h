/* The screen for one process: its figures, its chart, and a choice of tables. */
#pragma once

#include "report/live/watch.h"
#include "report/top/canvas.h"

struct process_page;

/* Returns NULL if the record cannot be read. */
struct process_page *process_page_open(const struct found_record *record, GError **error);
void process_page_close(struct process_page *page);

void process_page_read(struct process_page *page);
void process_page_draw(struct process_page *page, struct band band);

/* Returns whether the page now needs a reading. */
bool process_page_press(struct process_page *page, int key);

/* Returns what to tell the user, to be freed. */
char *process_page_snapshot(struct process_page *page);
