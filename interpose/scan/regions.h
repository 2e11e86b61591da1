/* Memory that the program has named as a root, through LeakSanitizer's interface. */
#pragma once

#include "interpose/platform/range.h"
#include "stats/host/scratch.h"

/* Calls nest. The thread holds its signals, so that no scan finds one half way. */
void regions_register(struct range region);
void regions_unregister(struct range region);

typedef LIST(struct range) range_list;

struct regions {
    range_list registered;
    range_list withdrawn; /* by start: what is no root any more, until it is mapped anew */
};

/* For a scan. Unless they are `used`, all count as withdrawn. False without memory. */
bool regions_list(struct regions *regions, bool used, struct scratch *scratch);
