#include "report/analysis/symbols/code_ranges.h"

GArray *code_ranges_new(void)
{
    return g_array_new(false, false, sizeof(struct code_range));
}

void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, const void *owner)
{
    struct code_range range = {start, end, owner, end};
    if (start < end)
        g_array_append_val(ranges, range);
}

/* A radix sort, since a large library has some hundred thousand symbols. It keeps the order of
 * ranges that start together. */
static void sort_by_start(GArray *ranges)
{
    struct code_range *all = (struct code_range *)ranges->data;
    uint64_t differing = 0;
    for (guint i = 0; i < ranges->len; i++)
        differing |= all[i].start ^ all[0].start;
    struct code_range *copy = g_new(struct code_range, ranges->len);
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += CHAR_BIT) {
        guint places[UINT8_MAX + 2] = {0};
        memcpy(copy, all, ranges->len * sizeof *all);
        for (guint i = 0; i < ranges->len; i++)
            places[(uint8_t)(copy[i].start >> shift) + 1]++;
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            places[digit] += places[digit - 1];
        for (guint i = 0; i < ranges->len; i++)
            all[places[(uint8_t)(copy[i].start >> shift)]++] = copy[i];
    }
    g_free(copy);
}

void code_ranges_sort(GArray *ranges)
{
    sort_by_start(ranges);
    struct code_range *all = (struct code_range *)ranges->data;
    for (guint i = 1; i < ranges->len; i++)
        all[i].reach = MAX(all[i].end, all[i - 1].reach);
}

static size_t count_started(const GArray *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(ranges, struct code_range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address,
                                          const struct code_range *after)
{
    const struct code_range *all = (const struct code_range *)ranges->data;
    for (size_t i = after ? (size_t)(after - all) : count_started(ranges, address);
         i-- > 0 && all[i].reach > address;)
        if (all[i].end > address)
            return &all[i];
    return NULL;
}
