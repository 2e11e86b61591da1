#include "stats/sort.h"

#include <string.h>

struct heap {
    char *rows;
    size_t count;
    size_t row_bytes;
    int (*compare)(const void *a, const void *b);
};

static char *row_at(const struct heap *heap, size_t index)
{
    return heap->rows + index * heap->row_bytes;
}

static void swap_rows(const struct heap *heap, size_t first, size_t second)
{
    char *a = row_at(heap, first);
    char *b = row_at(heap, second);
    size_t done = 0;
    for (uint64_t held; done + sizeof held <= heap->row_bytes; done += sizeof held) {
        memcpy(&held, a + done, sizeof held);
        memcpy(a + done, b + done, sizeof held);
        memcpy(b + done, &held, sizeof held);
    }
    for (; done < heap->row_bytes; done++) {
        char held = a[done];
        a[done] = b[done];
        b[done] = held;
    }
}

static void sift_down(const struct heap *heap, size_t parent)
{
    for (size_t child; (child = 2 * parent + 1) < heap->count; parent = child) {
        if (child + 1 < heap->count &&
            heap->compare(row_at(heap, child), row_at(heap, child + 1)) < 0)
            child++;
        if (heap->compare(row_at(heap, parent), row_at(heap, child)) >= 0)
            return;
        swap_rows(heap, parent, child);
    }
}

void sort_rows(void *rows, size_t count, size_t row_bytes,
               int (*compare)(const void *a, const void *b))
{
    struct heap heap = {rows, count, row_bytes, compare};
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(&heap, parent);
    while (heap.count > 1) {
        swap_rows(&heap, 0, --heap.count);
        sift_down(&heap, 0);
    }
}
