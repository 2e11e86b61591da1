#include "stats/resident/regions.h"

#include "stats/record/registry.h"
#include "stats/sort.h"
#include "stats/strings.h"

#include <elf.h>

enum { NAMED_OF_A_KIND = 5, MOST_SEGMENTS = 32 };

/* Where Go's runtime begins its heap. Without cgo it maps that by raw system calls. */
#define GO_HEAP_START UINT64_C(0xc000000000)

bool mapping_is_heaptallys(const struct mapping *mapping, struct range library)
{
    return (mapping->start >= library.start && mapping->end <= in_kernel_pages(library.end)) ||
           starts_with(mapping->name, SHARED_MEMORY "/" PRIVATE_FOLDER_PREFIX);
}

/* Where the segments of the object that is loaded there end, or 0. */
static uintptr_t end_of_object(const struct gauge *gauge, uintptr_t start)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!gauge->peek(gauge->context, &header, start, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    size_t count = lower(header.e_phnum, MOST_SEGMENTS);
    if (!gauge->peek(gauge->context, segments, start + header.e_phoff, count * sizeof *segments))
        return 0;
    struct range loaded = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD)
            loaded = (struct range){lower(loaded.start, kernel_page_of(segments[i].p_vaddr)),
                                    higher(loaded.end, segments[i].p_vaddr + segments[i].p_memsz)};
    return loaded.end ? start + in_kernel_pages(loaded.end - loaded.start) : 0;
}

/* An object's zeroed data follows its file, and the kernel may have joined it to what comes next.
 */
static int64_t static_bytes_in(struct gauge *gauge, const struct mapping *mapping,
                               int64_t most_bytes)
{
    const struct mapping *file = mapping - 1;
    if (mapping == gauge->mappings.rows || !gauge->peek || file->kind != MAPPING_FILE ||
        !file->writable || file->shared || file->end != mapping->start)
        return 0;
    bool has_code = false;
    for (; file > gauge->mappings.rows && file[-1].name == file->name; file--)
        has_code |= file[-1].executable;
    /* A look at any other file might read it from its disk. */
    uintptr_t end = has_code ? end_of_object(gauge, file->start) : 0;
    return gauge_span(gauge, (struct range){mapping->start, end}, mapping, most_bytes);
}

static struct region_row region_in(struct gauge *gauge, const struct mapping *mapping, bool is_gos)
{
    int64_t bytes = mapping->rss_bytes - mapping->mapped_bytes;
    if (mapping->kind == MAPPING_FILE || mapping->kind == MAPPING_DEVICE) {
        bool is_memory = mapping->shared && (starts_with(mapping->name, SHARED_MEMORY "/") ||
                                             starts_with(mapping->name, "/SYSV"));
        return (struct region_row){is_memory ? REGION_SHARED_FILE : REGION_FILE,
                                   base_name(mapping->name), bytes};
    }
    if (mapping->shared)
        return (struct region_row){REGION_SHARED, "", bytes};
    int64_t static_bytes = bytes > 0 ? static_bytes_in(gauge, mapping, bytes) : 0;
    if (static_bytes > 0)
        return (struct region_row){REGION_STATIC, base_name(mapping[-1].name), static_bytes};
    return (struct region_row){REGION_RUNTIME, GO_HEAP_NAME, is_gos ? bytes : 0};
}

static int by_kind_and_name(const void *a, const void *b)
{
    const struct region_row *first = a;
    const struct region_row *second = b;
    return first->kind != second->kind ? first->kind - second->kind
                                       : strcmp(first->name, second->name);
}

static int by_kind_and_size(const void *a, const void *b)
{
    const struct region_row *first = a;
    const struct region_row *second = b;
    int order = first->kind != second->kind ? 0 : descending(first->bytes, second->bytes);
    return order ? order : by_kind_and_name(a, b);
}

static void join_equal_neighbours(region_list *regions)
{
    size_t kept = 0;
    FOR_EACH (region, *regions) {
        if (kept > 0 && by_kind_and_name(&regions->rows[kept - 1], region) == 0)
            regions->rows[kept - 1].bytes += region->bytes;
        else
            regions->rows[kept++] = *region;
    }
    regions->count = kept;
}

static void keep_largest(region_list *regions)
{
    LIST_SORT(*regions, by_kind_and_name);
    join_equal_neighbours(regions);
    LIST_SORT(*regions, by_kind_and_size);
    for (size_t i = NAMED_OF_A_KIND; i < regions->count; i++)
        if (regions->rows[i - NAMED_OF_A_KIND].kind == regions->rows[i].kind)
            regions->rows[i].name = "";
    join_equal_neighbours(regions);
}

bool regions_find(struct gauge *gauge, struct range library, struct process *process,
                  struct scratch *scratch)
{
    region_list *regions = &process->residency_detail.regions;
    if (!LIST_RESERVE(*regions, scratch, gauge->mappings.count))
        return false;
    uintptr_t go_heap_end = GO_HEAP_START;
    FOR_EACH (mapping, gauge->mappings) {
        if (mapping->start == go_heap_end)
            go_heap_end = mapping->end;
        /* The library's zeroed data may have been joined to something else. */
        if (mapping_is_heaptallys(mapping, library) ||
            (mapping->start >= library.start && mapping->start < library.end))
            continue;
        struct region_row region = region_in(gauge, mapping, mapping->end == go_heap_end);
        mapping->named_bytes = region.bytes;
        if (region.bytes > 0)
            regions->rows[regions->count++] = region;
    }
    keep_largest(regions);
    process->residency_detail.measured = true;
    process->residency_detail.time_ns = process->duration_ns;
    return true;
}
