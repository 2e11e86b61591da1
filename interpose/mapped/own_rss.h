/* Readings for the program's own RSS (stats/count/own_rss.h). */
#pragma once

#include "stats/basics.h"

/* Takes a reading, and returns the whole RSS or 0. Needs the record's lock. */
int64_t own_rss_read(void);

/* Before a dump has taken any memory: weighs all that is heaptally's. */
void own_rss_before_dump(void);

/* After one that the process outlives, whose memory may have raised the kernel's mark. */
void own_rss_after_dump(void);
