/* A record's time and RSS end at its last heap call, which may be long before a kill. So a launcher
 * notes when it last saw each process, and what the kernel then said of it. */
#pragma once

#include "report/input/records.h"

GHashTable *last_seen_new(void);

/* Takes up the processes of `records` that began at `since_ticks` or later, and forgets others. */
void last_seen_follow(GHashTable *last_seen, const GArray *records, int64_t since_ticks);

/* Looks at those that still run. */
void last_seen_look(GHashTable *last_seen);

/* Zeroes for a process that was never seen. */
struct observed last_seen_of(GHashTable *last_seen, const struct found_record *record);
