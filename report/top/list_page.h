/* The screen that lists the profiled processes, and the records that killed ones left. */
#pragma once

#include "report/live/watch.h"
#include "report/top/canvas.h"

struct list_page;

struct list_page *list_page_open(void);
void list_page_close(struct list_page *page);

void list_page_read(struct list_page *page);
void list_page_draw(struct list_page *page, struct band band);
void list_page_press(struct list_page *page, int key);

/* NULL when the list is empty. */
const struct found_record *list_page_chosen(const struct list_page *page);
