/* Requests that other processes have left in the record.
 *
 * A request moves the generation, so no heap call comes between making it and applying it. Applying
 * it late therefore gives the same figures, and so does applying it to a reader's copy.
 */
#pragma once

#include "stats/record/record.h"

static inline bool requests_are_waiting(const struct record *record)
{
    const struct request_queue *queues = record->header->requests;
    return shared_read(&queues[REQUEST_PHASE].made) > shared_read(&queues[REQUEST_PHASE].taken) ||
           shared_read(&queues[REQUEST_SNAPSHOT].made) >
               shared_read(&queues[REQUEST_SNAPSHOT].taken);
}

/* Needs the record's lock. */
void requests_apply(struct record *record);

/* Callers in different processes take turns by some lock of their own. */
void request_make(struct record_header *header, enum request_kind kind, const char *name,
                  int64_t time_ns);
