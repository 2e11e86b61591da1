#include "stats/text/resident_parts.h"

#include "stats/text/paragraph.h"
#include "stats/text/units.h"

enum { NOTABLE_PINNED_BYTES = 4 * MIB, LONG_NAME_COLUMNS = 48 };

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

static int64_t bytes_of_kind(const struct process *process, enum region_kind kind)
{
    int64_t bytes = 0;
    FOR_EACH (region, process->residency_detail.regions)
        bytes += region->kind == (int)kind ? region->bytes : 0;
    return bytes;
}

enum resident_part_id part_of_region(const struct region_row *region)
{
    static const enum resident_part_id parts[] = {[REGION_FILE] = PART_FILES,
                                                  [REGION_SHARED_FILE] = PART_SHARED,
                                                  [REGION_SHARED] = PART_SHARED,
                                                  [REGION_STATIC] = PART_STATIC,
                                                  [REGION_RUNTIME] = PART_OTHER};
    return parts[region->kind];
}

/* The profile's parts are coarser. These take theirs out of them, so the sum stays. */
static void divide(const struct process *process, int64_t bytes[RESIDENT_PARTS])
{
    int64_t *other = &bytes[PART_OTHER];
    int64_t *unsplit = &bytes[PART_UNSPLIT];
    int64_t shared_bytes = 0;
    FOR_EACH (row, process->sites.mapped_rows)
        shared_bytes += row->shared_bytes;
    bytes[PART_PINNED] = take(process->pinning.pinned_bytes, &bytes[PART_FREE], unsplit);
    bytes[PART_RETURNABLE] = returnable_bytes(process);
    bytes[PART_FREE] -= bytes[PART_RETURNABLE];
    bytes[PART_MAPPED] =
        take(larger(process->mapped.resident_bytes - shared_bytes, 0), other, unsplit);
    bytes[PART_SHARED] = take(shared_bytes + bytes_of_kind(process, REGION_SHARED), other, unsplit);
    bytes[PART_SHARED] +=
        take(bytes_of_kind(process, REGION_SHARED_FILE), &bytes[PART_FILES], unsplit);
    bytes[PART_STATIC] = take(bytes_of_kind(process, REGION_STATIC), other, unsplit);
    if (process->residency_detail.from_outside && process->mapped.resident_bytes != NOT_READ)
        bytes[PART_FREE_OR_TABLES] = take(*unsplit, unsplit, unsplit);
}

void resident_parts_of(const struct process *process, struct resident_part parts[RESIDENT_PARTS])
{
    static const struct resident_part words[RESIDENT_PARTS] = {
        [PART_LIVE] = {"", "Live heap", "live heap", 0},
        [PART_ROUNDING] = {"+", "Rounding up to size classes", "rounding up to size classes", 0},
        [PART_UNTOUCHED] = {"-", "Allocated, but not resident", "allocated, but not resident", 0},
        [PART_PINNED] = {"+", "Free, in pages that live blocks pin",
                         "freed memory in pages that live blocks pin", 0},
        [PART_RETURNABLE] = {"+", "Free pages that a trim would return",
                             "freed memory that malloc_trim would return", 0},
        [PART_FREE] = {"+", "Free, but held by the allocator",
                       "freed memory that the allocator still holds", 0},
        [PART_METADATA] = {"+", "The allocator's own tables", "the allocator's own tables", 0},
        [PART_FREE_OR_TABLES] = {"+", "Free heap and tables, not split",
                                 "freed memory and the heap's tables", 0},
        [PART_HEAPTALLY] = {"+", "heaptally's own", "heaptally's own tables", 0},
        [PART_STACKS] = {"+", "Thread stacks", "thread stacks", 0},
        [PART_MAPPED] = {"+", "Mapped by the program", "memory that the program mapped itself", 0},
        [PART_SHARED] = {"+", "Shared memory", "shared memory", 0},
        [PART_FILES] = {"+", "Mapped files, code included", "mapped files, code included", 0},
        [PART_STATIC] = {"+", "Static data", "static data", 0},
        [PART_OTHER] = {"+", "Other mappings", "memory that was mapped without libc", 0},
        [PART_UNSPLIT] = {"+", "Not split", "memory that could not be split further", 0},
    };
    const struct residency *residency = &process->residency;
    int64_t bytes[RESIDENT_PARTS] = {[PART_LIVE] = residency->live_bytes,
                                     [PART_ROUNDING] = residency->rounding_bytes,
                                     [PART_UNTOUCHED] = residency->untouched_bytes,
                                     [PART_FREE] = residency->allocator_free_bytes,
                                     [PART_METADATA] = residency->allocator_metadata_bytes,
                                     [PART_HEAPTALLY] = residency->heaptally_bytes,
                                     [PART_STACKS] = residency->stack_bytes,
                                     [PART_FILES] = residency->file_bytes,
                                     [PART_OTHER] = residency->other_anonymous_bytes,
                                     [PART_UNSPLIT] = residency->unsplit_bytes};
    divide(process, bytes);
    for (int part = 0; part < RESIDENT_PARTS; part++) {
        parts[part] = words[part];
        parts[part].bytes = bytes[part];
    }
    if (process->attachment.measured) {
        parts[PART_FREE_OR_TABLES].name = "From before the attach, or free";
        parts[PART_FREE_OR_TABLES].as_cause = "memory from before the attach, or freed since";
    }
    if (!process->residency_detail.measured) {
        parts[PART_OTHER].name = "Other mappings and static data";
        parts[PART_OTHER].as_cause = "memory that the program mapped itself, or static data";
    }
}

bool gap_matters(const struct process *process)
{
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    int64_t live_bytes = parts[PART_LIVE].bytes;
    int64_t gap_bytes = process->residency.rss_bytes - live_bytes - parts[PART_UNSPLIT].bytes;
    return process->residency.measured && gap_bytes > larger(NOTABLE_GAP_BYTES, live_bytes / 2);
}

void write_residency_cause(struct writer *out, const struct process *process)
{
    const struct residency *residency = &process->residency;
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    const struct resident_part *top = &parts[PART_LIVE + 1];
    for (const struct resident_part *part = top; part < parts + RESIDENT_PARTS; part++)
        top = part->bytes > top->bytes ? part : top;
    write_format(out, "%s is resident for %s of live heap; ", as_bytes(residency->rss_bytes).text,
                 as_bytes(residency->live_bytes).text);
    write_format(out, *top->sign == '-' ? "%s is %s" : "the largest other part is %s of %s",
                 as_bytes(top->bytes).text, top->as_cause);
    FOR_EACH (holder, process->sites.resident_holders) {
        if (&parts[holder->part] == top && holder->bytes > top->bytes / 2) {
            write_text(out, ", mostly for ");
            write_clipped(out, holder->name, LONG_NAME_COLUMNS);
        }
    }
}

void write_pinning(struct writer *out, const struct process *process)
{
    const struct pinning *pinning = &process->pinning;
    const struct first_pinner *first = &process->sites.first_pinner;
    write_format(out, "%s%s is free, but shares pages with live blocks",
                 pinning->incomplete ? "at least " : "", as_bytes(pinning->pinned_bytes).text);
    if (first->function) {
        write_text(out, "; ");
        write_clipped(out, first->function, LONG_NAME_COLUMNS);
        if (*first->place) {
            write_text(out, " (");
            write_clipped(out, first->place, LONG_NAME_COLUMNS);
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
