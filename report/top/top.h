/* The two forms of top: a screen, and for pipes and logs whole numbers in columns, with at most one
 * piece of text, which is last. */
#pragma once

#include "report/input/watch.h"

/* Prints the watch's reading, then another each interval, until the process ends or `count` are
 * printed. 0 sets no bound. */
bool plain_follow(struct watch *watch, int64_t interval_us, int64_t count, bool with_mapped,
                  GError **error);

bool plain_list(bool with_mapped, GError **error);

/* Takes over the terminal until the user quits. With no record it starts at the list. */
bool screen_run(const struct found_record *record, int64_t interval_us, GError **error);
