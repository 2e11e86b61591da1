#include "report/output/resident_parts.h"

#include <string.h>

void resident_parts_of(const struct residency *residency,
                       struct resident_part parts[RESIDENT_PARTS])
{
    const struct resident_part all[RESIDENT_PARTS] = {
        {"", "Live heap", residency->live_bytes, "live heap"},
        {"+", "Rounding up to size classes", residency->rounding_bytes,
         "rounding up to size classes"},
        {"-", "Allocated, but not resident", residency->untouched_bytes,
         "allocated, but not resident"},
        {"+", "Free, but held by the allocator", residency->allocator_free_bytes,
         "freed memory that the allocator still holds"},
        {"+", "The allocator's own tables", residency->allocator_metadata_bytes,
         "the allocator's own tables"},
        {"+", "heaptally's own", residency->heaptally_bytes, "heaptally's own tables"},
        {"+", "Thread stacks", residency->stack_bytes, "thread stacks"},
        {"+", "Mapped files, code included", residency->file_bytes, "mapped files, code included"},
        {"+", "Other mappings and static data", residency->other_anonymous_bytes,
         "memory that the program mapped itself, or static data"},
        {"+", "Not split", residency->unsplit_bytes, "memory that could not be split further"},
    };
    memcpy(parts, all, sizeof all);
}
