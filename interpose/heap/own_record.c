#include "interpose/heap/own_record.h"

WIPED_ON_FORK enum process_stage own_stage;
WIPED_ON_FORK struct record *own_record;
WIPED_ON_FORK uintptr_t generation_offset;
uint32_t first_origin = 1;

void own_record_open(struct record *record)
{
    shared_write(&own_record, record);
    shared_write(&generation_offset,
                 (uintptr_t)&record->header->generation - (uintptr_t)&generation_offset);
    shared_write(&own_stage, STAGE_COUNTING);
}
