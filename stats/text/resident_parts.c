#include "stats/text/resident_parts.h"

#include "stats/text/units.h"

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

void write_residency_cause(struct writer *out, const struct residency *residency)
{
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(residency, parts);
    const struct resident_part *top = &parts[1]; /* after the live heap */
    for (const struct resident_part *part = top; part < parts + RESIDENT_PARTS; part++)
        top = part->bytes > top->bytes ? part : top;
    write_format(out, "%s is resident for %s of live heap; ", as_bytes(residency->rss_bytes).text,
                 as_bytes(residency->live_bytes).text);
    write_format(out, *top->sign == '-' ? "%s is %s" : "the largest other part is %s of %s",
                 as_bytes(top->bytes).text, top->as_cause);
}
