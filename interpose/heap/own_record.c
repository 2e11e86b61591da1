#include "interpose/heap/own_record.h"

#include "stats/record/stamp.h"

WIPED_ON_FORK enum process_stage own_stage;
WIPED_ON_FORK struct record *own_record;
WIPED_ON_FORK uintptr_t generation_offset;
WIPED_ON_FORK bool exact_peak_waits;
bool quick_calls;
bool cached_calls;
uint32_t first_origin = FIRST_COUNTED_ORIGIN;

void own_record_open(struct record *record, bool wants_exact_peak)
{
    shared_write(&own_record, record);
    shared_write(&exact_peak_waits, wants_exact_peak);
    shared_write(&generation_offset,
                 (uintptr_t)&record->header->generation - (uintptr_t)&generation_offset);
    shared_write(&own_stage, STAGE_COUNTING);
}
