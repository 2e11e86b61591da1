#include "stats/text/resident_parts.h"

#include "stats/text/paragraph.h"
#include "stats/text/units.h"

enum { NOTABLE_PINNED_BYTES = 4 * MIB, PINNER_COLUMNS = 48 };

/* Takes up to `wanted` bytes out of a part, and the rest out of what was not split. */
static int64_t take(int64_t wanted, int64_t *part, int64_t *unsplit)
{
    int64_t first = smaller(wanted, larger(*part, 0));
    int64_t second = smaller(wanted - first, larger(*unsplit, 0));
    *part -= first;
    *unsplit -= second;
    return first + second;
}

int64_t returnable_bytes(const struct process *process)
{
    const struct pinning *pinning = &process->pinning;
    if (!pinning->measured || pinning->incomplete)
        return 0;
    return larger(process->residency.allocator_free_bytes - pinning->pinned_bytes, 0);
}

bool pinning_matters(const struct process *process)
{
    return process->pinning.pinned_bytes >=
           larger(NOTABLE_PINNED_BYTES, process->residency.rss_bytes / 10);
}

void resident_parts_of(const struct process *process, struct resident_part parts[RESIDENT_PARTS])
{
    struct residency left = process->residency;
    const struct residency *residency = &left;
    int64_t pinned_bytes =
        take(process->pinning.pinned_bytes, &left.allocator_free_bytes, &left.unsplit_bytes);
    left.allocator_free_bytes -= returnable_bytes(process);
    const struct resident_part all[RESIDENT_PARTS] = {
        {"", "Live heap", residency->live_bytes, "live heap"},
        {"+", "Rounding up to size classes", residency->rounding_bytes,
         "rounding up to size classes"},
        {"-", "Allocated, but not resident", residency->untouched_bytes,
         "allocated, but not resident"},
        {"+", "Free, in pages that live blocks pin", pinned_bytes,
         "freed memory in pages that live blocks pin"},
        {"+", "Free pages that a trim would return", returnable_bytes(process),
         "freed memory that malloc_trim would return"},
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

void write_residency_cause(struct writer *out, const struct process *process)
{
    const struct residency *residency = &process->residency;
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    const struct resident_part *top = &parts[1]; /* after the live heap */
    for (const struct resident_part *part = top; part < parts + RESIDENT_PARTS; part++)
        top = part->bytes > top->bytes ? part : top;
    write_format(out, "%s is resident for %s of live heap; ", as_bytes(residency->rss_bytes).text,
                 as_bytes(residency->live_bytes).text);
    write_format(out, *top->sign == '-' ? "%s is %s" : "the largest other part is %s of %s",
                 as_bytes(top->bytes).text, top->as_cause);
}

void write_pinning(struct writer *out, const struct process *process)
{
    const struct pinning *pinning = &process->pinning;
    const struct first_pinner *first = &process->sites.first_pinner;
    write_format(out, "%s%s is free, but shares pages with live blocks",
                 pinning->incomplete ? "at least " : "", as_bytes(pinning->pinned_bytes).text);
    if (first->function) {
        write_text(out, "; ");
        write_clipped(out, first->function, PINNER_COLUMNS);
        if (*first->place) {
            write_text(out, " (");
            write_clipped(out, first->place, PINNER_COLUMNS);
            write_text(out, ")");
        }
        write_format(out, " pins %s%s with %s", first->estimated ? "~" : "",
                     as_bytes(first->pinned_bytes).text, as_bytes(first->live_bytes).text);
    } else if (process->sites.mode != STACKS_NONE) {
        write_text(out, "; report --sort=pinned names them");
    }
    if (!pinning->incomplete && process->residency.unsplit_bytes == 0)
        write_format(out, ". A trim would return %s of other pages",
                     as_bytes(returnable_bytes(process)).text);
}
