#include "report/analysis/symbols/code_ranges.h"

GArray *code_ranges_new(void)
{
    return g_array_new(false, false, sizeof(struct code_range));
}

void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, const void *owner)
{
    struct code_range range = {start, end, owner};
    if (start > 0 && start < end)
        g_array_append_val(ranges, range);
}

void code_ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, by_address);
}

const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address)
{
    const struct code_range *found = NULL;
    for (size_t low = 0, high = ranges->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct code_range *range = &g_array_index(ranges, struct code_range, middle);
        if (range->start <= address) {
            found = range;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}
