#include "report/text/resident_parts.h"

#include <string.h>

void resident_parts_of(const struct residency *residency,
                       struct resident_part parts[RESIDENT_PARTS])
{
    const struct resident_part all[RESIDENT_PARTS] = {
        {"", "Live heap", residency->live_bytes},
        {"+", "Rounding up to size classes", residency->rounding_bytes},
        {"-", "Allocated, but not resident", residency->untouched_bytes},
        {"+", "Free, but held by the allocator", residency->allocator_free_bytes},
        {"+", "The allocator's own tables", residency->allocator_metadata_bytes},
        {"+", "heaptally's own", residency->heaptally_bytes},
        {"+", "Thread stacks", residency->stack_bytes},
        {"+", "Mapped files, code included", residency->file_bytes},
        {"+", "Other mappings and static data", residency->other_anonymous_bytes},
        {"+", "Not split", residency->unsplit_bytes},
    };
    memcpy(parts, all, sizeof all);
}
