#include "interpose/scan/space.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/own_record.h"
#include "interpose/platform/thread_stacks.h"
#include "stats/host/pages.h"
#include "stats/sort.h"

/* For what is mapped between counting and listing. */
enum { SPARE_CLAIMS = 256 };

/* The linker's names for the ends of this library. */
INTERNAL extern const char __ehdr_start[];
INTERNAL extern const char _end[];

/* A claim is a range whose owner is known. What nobody claims is the program's. */
struct survey {
    struct space *space;
    mapping_list mappings;
    LIST(struct area) claims; /* with no rows, they are only counted */
    size_t capacity;
};

struct range space_of_library(void)
{
    return (struct range){(uintptr_t)__ehdr_start, (uintptr_t)_end};
}

static void claim(struct survey *survey, uintptr_t start, uintptr_t end, enum owner owner)
{
    if (start >= end || survey->claims.count == survey->capacity)
        return;
    if (survey->claims.rows)
        survey->claims.rows[survey->claims.count] =
            (struct area){kernel_page_of(start), in_kernel_pages(end), owner, NULL};
    survey->claims.count++;
}

static void claim_own(void *survey, uintptr_t start, size_t bytes)
{
    claim(survey, start, start + bytes, OWNER_HEAPTALLY);
}

static void claim_stack(void *survey, uintptr_t thread, enum stack_use use)
{
    (void)use;
    struct range stack = thread_stack(thread);
    claim(survey, stack.start, stack.end, OWNER_STACK);
}

static void claim_for_allocator(void *survey, struct range memory, bool is_metadata)
{
    claim(survey, memory.start, memory.end, is_metadata ? OWNER_METADATA : OWNER_HEAP);
}

static bool peek_if_used(void *context, void *copy, uintptr_t address, size_t bytes)
{
    struct survey *survey = context;
    return page_map_state(&survey->space->pages, address, address + bytes) != PAGE_UNUSED &&
           memory_peek(copy, address, bytes);
}

static void make_claims(struct survey *survey)
{
    const struct backing *backing = &own_record->backing;
    claim(survey, space_of_library().start, space_of_library().end, OWNER_HEAPTALLY);
    for (size_t i = 0; i < shared_read(&backing->window_count); i++)
        claim_own(survey, (uintptr_t)backing->windows[i].start, backing->windows[i].bytes);
    pages_visit(claim_own, survey);
    if (allocator.survey)
        allocator.survey(
            &(struct memory_survey){claim_for_allocator, peek_if_used, survey, survey->mappings});
    thread_stacks_visit(claim_stack, survey);
    FOR_EACH (mapping, survey->mappings) {
        if (mapping->kind == MAPPING_FIRST_STACK)
            claim(survey, mapping->start, mapping->end, OWNER_STACK);
    }
}

static int by_start(const void *a, const void *b)
{
    return descending((int64_t)((const struct area *)b)->start,
                      (int64_t)((const struct area *)a)->start);
}

static void add_area(struct space *space, struct area area)
{
    struct area *rows = space->areas.rows;
    size_t count = space->areas.count;
    if (count > 0 && rows[count - 1].mapping == area.mapping && rows[count - 1].owner == area.owner)
        rows[count - 1].end = area.end;
    else
        rows[space->areas.count++] = area;
}

/* The kernel joins neighbours that look alike, so a mapping can have several owners. */
static void divide_mappings(struct survey *survey)
{
    const struct area *claim = survey->claims.rows;
    const struct area *end = claim + survey->claims.count;
    FOR_EACH (mapping, survey->mappings) {
        for (uintptr_t at = mapping->start; at < mapping->end;) {
            while (claim < end && claim->end <= at)
                claim++;
            struct area area = {at, mapping->end, OWNER_PROGRAM, mapping};
            if (claim < end && claim->start <= at)
                area = (struct area){at, lower(claim->end, area.end), claim->owner, mapping};
            else if (claim < end)
                area.end = lower(claim->start, area.end);
            add_area(survey->space, area);
            at = area.end;
        }
    }
}

static bool survey_space(struct survey *survey, struct scratch *scratch)
{
    make_claims(survey);
    survey->capacity = survey->claims.count + SPARE_CLAIMS;
    if (!LIST_RESERVE(survey->claims, scratch, survey->capacity))
        return false;
    make_claims(survey);
    LIST_SORT(survey->claims, by_start);
    if (!LIST_RESERVE(survey->space->areas, scratch,
                      survey->mappings.count + 2 * survey->claims.count))
        return false;
    divide_mappings(survey);
    return true;
}

struct space *space_open(mapping_list mappings, struct scratch *scratch)
{
    struct space *space = scratch_take(scratch, 1, sizeof *space);
    struct survey survey = {.space = space, .mappings = mappings, .capacity = SIZE_MAX};
    if (!space || !memory_open())
        return NULL;
    page_map_open(&space->pages);
    if (survey_space(&survey, scratch))
        return space;
    space_close(space);
    return NULL;
}

void space_close(struct space *space)
{
    page_map_close(&space->pages);
    memory_close();
}

const struct area *space_area_from(const struct space *space, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = space->areas.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (address < space->areas.rows[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    return low < space->areas.count ? &space->areas.rows[low] : NULL;
}

const struct area *space_area_at(const struct space *space, uintptr_t address)
{
    const struct area *area = space_area_from(space, address);
    return area && area->start <= address ? area : NULL;
}
