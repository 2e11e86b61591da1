#include "stats/text/rss_kinds.h"

#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"

const struct rss_kind_words rss_kind_words[RSS_KINDS] = {
    [RSS_STACKS] = {"stacks", "thread stacks"},
    [RSS_STATIC] = {"static", "static data"},
    [RSS_RUNTIME] = {"go_heap", GO_HEAP_NAME},
    [RSS_SHARED] = {"shared", "shared memory"},
    [RSS_UNSEEN] = {"unseen", "memory that was mapped without libc"},
    [RSS_MAPPED] = {"mapped", "memory that the program mapped"},
    [RSS_HEAP] = {"heap", "the heap"},
    [RSS_ALLOCATOR] = {"allocator", "the allocator's free memory, rounding and tables"},
    [RSS_UNNAMED] = {"unnamed", "memory with no call site, such as thread stacks or freed blocks"},
};

static int64_t highest(int64_t a, int64_t b, int64_t c)
{
    return larger(a, larger(b, c));
}

void own_rss_take_in(struct own_rss *own, const struct process *process)
{
    int64_t bytes[RSS_KINDS] = {0};
    FOR_EACH (region, process->residency_detail.regions) {
        if (region->kind != REGION_FILE)
            bytes[region->kind == REGION_STATIC    ? RSS_STATIC
                  : region->kind == REGION_RUNTIME ? RSS_RUNTIME
                                                   : RSS_SHARED] += region->bytes;
    }
    const struct own_rss *seen = &process->own_rss;
    own->measured |= seen->measured;
    own->peak_bytes = larger(own->peak_bytes, seen->peak_bytes);
    own->stack_bytes = highest(own->stack_bytes, seen->stack_bytes, process->residency.stack_bytes);
    own->static_bytes = highest(own->static_bytes, seen->static_bytes, bytes[RSS_STATIC]);
    own->runtime_bytes = highest(own->runtime_bytes, seen->runtime_bytes, bytes[RSS_RUNTIME]);
    own->shared_bytes = highest(own->shared_bytes, seen->shared_bytes, bytes[RSS_SHARED]);
}

void rss_kinds_of(const struct process *process, int64_t bytes[RSS_KINDS])
{
    const struct residency *residency = &process->residency;
    struct own_rss own = process->own_rss;
    own_rss_take_in(&own, process);
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    const int64_t seen[RSS_KINDS] = {
        [RSS_STACKS] = own.stack_bytes,
        [RSS_STATIC] = own.static_bytes,
        [RSS_RUNTIME] = own.runtime_bytes,
        [RSS_SHARED] = own.shared_bytes,
        [RSS_UNSEEN] = parts[PART_OTHER].bytes - own.runtime_bytes,
        [RSS_MAPPED] = mapped_bytes_in_use(process),
        [RSS_HEAP] = process->totals.peak_bytes - residency->untouched_bytes,
        [RSS_ALLOCATOR] = residency->rounding_bytes + residency->allocator_free_bytes +
                          residency->allocator_metadata_bytes,
        [RSS_UNNAMED] = own.peak_bytes,
    };
    int64_t left_bytes = own.peak_bytes;
    for (int kind = 0; kind < RSS_KINDS; kind++) {
        bytes[kind] = smaller(larger(seen[kind], 0), left_bytes);
        left_bytes -= bytes[kind];
    }
    /* A Go program is last split some time before it ends, and has little else that could grow. */
    if (own.runtime_bytes > 0) {
        bytes[RSS_RUNTIME] += bytes[RSS_UNNAMED];
        bytes[RSS_UNNAMED] = 0;
    }
}
