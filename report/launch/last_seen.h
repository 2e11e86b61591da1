/* A record's time and RSS end at its last heap call, which may be long before a kill. So a launcher
 * notes when it last saw each process, and what the kernel then said of it. */
#pragma once

#include "report/input/records.h"

/* Maps records to what was last seen. */
GHashTable *last_seen_new(void);

/* Looks at the running ones among `records`, and forgets processes that have none any more. */
void last_seen_update(GHashTable *last_seen, const GArray *records, int64_t since_ticks);

/* Zeroes for a process that was never seen. */
struct observed last_seen_of(GHashTable *last_seen, const struct found_record *record);
