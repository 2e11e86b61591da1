#include "report/input/outside.h"

#include "report/input/outside_pinners.h"
#include "stats/host/clock.h"
#include "stats/host/procfs.h"
#include "stats/resident/mapped_pages.h"
#include "stats/resident/regions.h"

#include <glib.h>
#include <unistd.h>

enum {
    MOST_GUARD_BYTES = MIB,
    MOST_STACK_BYTES = 64 * MIB,
    MOST_STORAGE_BYTES = MIB,
    LIST_ATTEMPTS = 3,
    TRIFLING_HEAP_BYTES = 64 * KIB
};

/* The process's own mmap calls wait while the kernel counts a mapping's pages. */
#define MOST_RSS_BYTES (16 * GIB)

static bool peek(void *descriptor, void *copy, uintptr_t address, size_t bytes)
{
    return address <= INTPTR_MAX &&
           pread(*(int *)descriptor, copy, bytes, (off_t)address) == (ssize_t)bytes;
}

/* False if the list changed under the walk, as far as that shows. */
static bool list_pieces(const struct gauge *gauge, const struct range_list *list,
                        struct mapped_pieces *pieces)
{
    char node[128];
    uintptr_t at;
    uintptr_t end = 0;
    size_t node_bytes = higher(list->next_offset, list->site_offset) + sizeof at;
    pieces->count = 0;
    if (node_bytes > sizeof node || !gauge->peek(gauge->context, &at, list->first, sizeof at))
        return false;
    while (at) {
        struct mapped_piece piece;
        if (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > gauge->deadline_ns ||
            !gauge->peek(gauge->context, node, at, higher(node_bytes, sizeof piece.span)))
            return false;
        memcpy(&piece.span, node, sizeof piece.span);
        memcpy(&piece.site, node + list->site_offset, sizeof piece.site);
        memcpy(&at, node + list->next_offset, sizeof at);
        if (piece.span.start < end || piece.span.end <= piece.span.start)
            return false;
        end = piece.span.end;
        mapped_pieces_add(pieces, piece);
    }
    return true;
}

static void gauge_mapped(struct gauge *gauge, struct recovered *found, struct scratch *scratch)
{
    struct mapped_pieces pieces = {0};
    bool is_listed = found->process.mapped.live_bytes == 0;
    if (!is_listed && (!gauge->peek || !mapped_pieces_reserve(&pieces, &found->process, scratch)))
        return;
    for (int attempt = 0; attempt < LIST_ATTEMPTS && !is_listed; attempt++)
        is_listed = list_pieces(gauge, &found->landmarks.mapped_ranges, &pieces);
    if (is_listed)
        mapped_pieces_gauge(&pieces, gauge, &found->process);
}

/* A thread's descriptor has the start of its stack's guard, and then the size of the two. Gives
 * where the stack ends, or 0 if the page holds no descriptor. */
static uintptr_t stack_end_told_in(struct gauge *gauge, uintptr_t page,
                                   const struct mapping *mapping)
{
    const struct mapping *guard = mapping - 1;
    uintptr_t words[PAGE_BYTES / sizeof(uintptr_t)];
    if (page_map_state(gauge->pages, page, mapping->end) != PAGE_RESIDENT ||
        !gauge->peek(gauge->context, words, page, sizeof words))
        return 0;
    for (size_t i = 1; i < COUNT_OF(words); i++) {
        uintptr_t end = words[i - 1] + words[i];
        if (words[i - 1] >= guard->start && words[i - 1] < guard->end && end > page &&
            end <= lower(mapping->end, page + MOST_STORAGE_BYTES))
            return end;
    }
    return 0;
}

/* A thread's stack reaches from a guard up to its descriptor. The kernel may have joined it to what
 * comes next. */
static int64_t stack_bytes_in(struct gauge *gauge, const struct mapping *mapping,
                              int64_t most_bytes)
{
    const struct mapping *guard = mapping - 1;
    if (mapping->kind == MAPPING_FIRST_STACK)
        return most_bytes;
    if (most_bytes == 0 || !gauge->peek || mapping == gauge->mappings.rows ||
        mapping->kind != MAPPING_ANONYMOUS || guard->kind != MAPPING_ANONYMOUS || guard->readable ||
        guard->end != mapping->start || guard->end - guard->start > MOST_GUARD_BYTES)
        return 0;
    uintptr_t end = stack_end_told_in(gauge, mapping->end - PAGE_BYTES, mapping);
    if (!end && mapping->end - mapping->start > PAGE_BYTES)
        end = stack_end_told_in(gauge, mapping->end - 2 * (size_t)PAGE_BYTES, mapping);
    for (uintptr_t page = mapping->start;
         !end && page < lower(mapping->end, mapping->start + MOST_STACK_BYTES); page += PAGE_BYTES)
        end = stack_end_told_in(gauge, page, mapping);
    return gauge_span(gauge, (struct range){mapping->start, in_kernel_pages(end)}, mapping,
                      most_bytes);
}

/* Without cgo, Go maps all its memory unseen and has no use for malloc. Returns whether it is so,
 * and then has named the bytes. */
static bool name_gos_tables(struct process *process, int64_t bytes)
{
    FOR_EACH (region, process->residency_detail.regions) {
        if (region->kind == REGION_RUNTIME &&
            process->totals.allocated_bytes < TRIFLING_HEAP_BYTES) {
            region->bytes += bytes;
            return true;
        }
    }
    return false;
}

static void add_up(struct gauge *gauge, struct range library, struct recovered *found)
{
    struct process *process = &found->process;
    struct residency sum = {.measured = true,
                            .live_bytes = process->totals.live_bytes,
                            .rounding_bytes = process->totals.live_rounding_bytes};
    int64_t heap_bytes = 0;
    FOR_EACH (mapping, gauge->mappings) {
        int64_t known_bytes = mapping->mapped_bytes + mapping->named_bytes;
        sum.rss_bytes += mapping->rss_bytes;
        if (mapping_is_heaptallys(mapping, library)) {
            sum.heaptally_bytes += mapping->rss_bytes;
        } else if (mapping->kind == MAPPING_FILE || mapping->kind == MAPPING_DEVICE) {
            sum.file_bytes += mapping->rss_bytes;
        } else {
            int64_t stack_bytes = stack_bytes_in(gauge, mapping, mapping->rss_bytes - known_bytes);
            sum.other_anonymous_bytes += known_bytes;
            sum.stack_bytes += stack_bytes;
            heap_bytes += mapping->rss_bytes - known_bytes - stack_bytes;
        }
    }
    /* Blocks from before an attach would look like free bytes. */
    if (!process->attachment.measured)
        outside_find_pinners(gauge, found, heap_bytes);
    int64_t spare_bytes = heap_bytes - sum.live_bytes - sum.rounding_bytes;
    /* At least what is pinned is free, so any more of the live heap is not resident. */
    sum.untouched_bytes = larger(process->pinning.pinned_bytes - spare_bytes, 0);
    spare_bytes += sum.untouched_bytes;
    if (spare_bytes > 0 && name_gos_tables(process, spare_bytes))
        sum.other_anonymous_bytes += spare_bytes;
    else
        sum.unsplit_bytes = spare_bytes;
    process->residency = sum;
    process->residency_detail.from_outside = true;
    process->memory.max_rss_bytes = larger(process->memory.max_rss_bytes, sum.rss_bytes);
}

void outside_split(pid_t pid, struct recovered *found, struct scratch *scratch)
{
    struct process *process = &found->process;
    if (!pid || process->memory.rss_bytes > MOST_RSS_BYTES)
        return;
    AUTO_CLOSED int memory = procfs_open(pid, "mem");
    struct page_map pages = {.fd = procfs_open(pid, "pagemap")};
    pages.is_usable = pages.fd >= 0;
    struct gauge gauge = {.pages = &pages,
                          .peek = memory >= 0 ? peek : NULL,
                          .context = &memory,
                          .deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + SECOND_NS};
    struct range library = {found->landmarks.library_start, found->landmarks.library_end};
    /* Of a process that is ending, the kernel lists only the first few mappings. */
    if (pages.is_usable && mappings_read(pid, &gauge.mappings, scratch) &&
        memory_of_process(pid).rss_bytes > 0) {
        gauge_mapped(&gauge, found, scratch);
        if (regions_find(&gauge, library, process, scratch))
            add_up(&gauge, library, found);
    }
    page_map_close(&pages);
}
