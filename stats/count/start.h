/* Setting a new record up, before any thread or reader uses it. */
#pragma once

#include "stats/record/record.h"

struct record_start {
    uint32_t first_owner; /* where origin 0 is among the owners */
    uint32_t origin_room;
    const char *phase;
    struct tally inherited[SIZE_KINDS]; /* what came through fork, as allocations */
    int64_t inherited_usable_bytes;
    const char *text; /* the command's arguments, each terminated */
    size_t text_bytes;
};

enum { MAX_TEXT_BYTES = MAX_TEXT_ROWS * sizeof(struct stored_text) };

/* Call once record->host and the header's identity are filled in. False without memory. */
bool record_start(struct record *record, const struct record_start *start);
