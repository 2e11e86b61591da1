#include "interpose/heap/native.h"

#include "interpose/heap/blocks.h"
#include "interpose/loader/next.h"
#include "interpose/platform/environment.h"
#include "stats/strings.h"

enum {
    GLIBC_HEADER_BYTES = 8,
    GLIBC_HEAP_BYTES = 64 * MIB, /* the size and alignment of a thread's heap */
};

struct other_heap other_heaps[MAX_NAMESPACES];

static const struct other_heap *other_heap_in(int flags)
{
    return flags > PORTABLE_FLAGS && !allocator.is_library
               ? &other_heaps[flags / other_heap_flag(1)]
               : NULL;
}

static void *allocate_from(const struct other_heap *heap, size_t size, int flags)
{
    if (flags & ALIGNMENT_LOG_BITS)
        return heap->memalign(alignment_in(flags), size);
    return flags & ZEROED ? heap->calloc(1, size) : heap->malloc(size);
}

static void *allocate(size_t size, int flags)
{
    if (flags == 0)
        return next.malloc(size);
    if (flags == ZEROED)
        return next.calloc(1, size);
    if (other_heap_in(flags))
        return allocate_from(other_heap_in(flags), size, flags);
    if ((flags & ~ALIGNMENT_LOG_BITS) && next.mallocx)
        return next.mallocx(size, flags);
    void *block;
    return next.posix_memalign(&block, alignment_in(flags), size) == 0 ? block : NULL;
}

static void *resize(void *block, size_t usable_bytes, size_t size, int flags)
{
    (void)usable_bytes;
    if (flags == 0)
        return next.realloc(block, size);
    return other_heap_in(flags) ? other_heap_in(flags)->realloc(block, size)
                                : next.rallocx(block, size, flags);
}

static void release(void *block, int flags)
{
    if (flags == 0)
        next.free(block);
    else if (other_heap_in(flags))
        other_heap_in(flags)->free(block);
    else
        next.dallocx(block, flags);
}

/* tcmalloc says 0 until its constructor has run. */
static size_t usable_as_told(void *block, size_t size)
{
    return higher(next.malloc_usable_size(block), size);
}

static size_t usable_as_requested(void *block, size_t size)
{
    (void)block;
    return size;
}

static size_t as_requested(size_t size)
{
    return size;
}

/* As its malloc_usable_size, without that function's look at the next block, a cache miss. */
static size_t usable_by_header(void *block, size_t size)
{
    enum { IS_MAPPED = 2, FLAGS = 7 };
    size_t header = ((const size_t *)block)[-1];
    (void)size;
    return (header & ~(size_t)FLAGS) - (header & IS_MAPPED ? 2 : 1) * sizeof header;
}

static size_t glibc_usable_bytes(size_t size)
{
    return round_up(higher(size, GRANULE_BYTES) + GLIBC_HEADER_BYTES, GRANULE_BYTES) -
           GLIBC_HEADER_BYTES;
}

/* After a free that was missed, the header is another block's. */
static size_t usable_by_size(void *block, size_t size)
{
    (void)block;
    return glibc_usable_bytes(size);
}

_Static_assert(GLIBC_HEAP_BYTES == 1 << REGION_BITS, "a heap has one leaf of the stamp table");

/* A thread's heap begins with its arena, which lies at the start of some such heap. */
static bool is_glibc_heap(const struct memory_survey *survey, uintptr_t address)
{
    struct {
        uintptr_t arena;
        uintptr_t previous;
        size_t bytes;
        size_t writable_bytes;
    } header;
    return address % GLIBC_HEAP_BYTES == 0 && leaf_at(address) &&
           survey->peek(survey->context, &header, address, sizeof header) && header.arena &&
           header.arena % GLIBC_HEAP_BYTES < PAGE_BYTES &&
           header.previous % GLIBC_HEAP_BYTES == 0 && header.bytes > 0 &&
           header.bytes <= header.writable_bytes && header.writable_bytes <= GLIBC_HEAP_BYTES;
}

static void claim(const struct memory_survey *survey, uintptr_t start, size_t bytes)
{
    survey->claim(survey->context, (struct range){start, start + bytes}, false);
}

static void claim_block(void *survey, uintptr_t address, struct stamp stamp)
{
    claim(survey, address, glibc_usable_bytes(stamp.size));
}

/* The private jemalloc owns whole stretches or none. */
static void claim_blocks(const struct memory_survey *survey, uintptr_t start, uintptr_t end)
{
    if (!leaf_at(start))
        return;
    for (uintptr_t stop; start < end; start = stop) {
        stop = lower(round_up(start + 1, STRETCH_BYTES), end);
        if (!allocator.owns || !allocator.owns((void *)start))
            blocks_visit(start, stop, claim_block, (void *)survey);
    }
}

/* Outside its heaps, glibc maps each large block by itself. */
static void survey_glibc(const struct memory_survey *survey)
{
    FOR_EACH (mapping, survey->mappings) {
        if (!mapping_may_be_heap(mapping))
            continue;
        for (uintptr_t at = mapping->start, stop; at < mapping->end; at = stop) {
            stop = lower(round_up(at + 1, GLIBC_HEAP_BYTES), mapping->end);
            if (mapping->kind == MAPPING_BREAK)
                claim(survey, at, stop - at);
            else if (is_glibc_heap(survey, at))
                claim(survey, at, GLIBC_HEAP_BYTES);
            else
                claim_blocks(survey, at, stop);
        }
    }
}

/* Before glibc 2.33, the figures have 32 bits. */
static struct mallinfo (*narrow_figures)(void);

static struct mallinfo2 describe_narrowly(void)
{
    struct mallinfo info = narrow_figures();
    return (struct mallinfo2){(unsigned)info.arena,    (unsigned)info.ordblks,
                              (unsigned)info.smblks,   (unsigned)info.hblks,
                              (unsigned)info.hblkhd,   (unsigned)info.usmblks,
                              (unsigned)info.fsmblks,  (unsigned)info.uordblks,
                              (unsigned)info.fordblks, (unsigned)info.keepcost};
}

const struct object *native_library(const struct objects *objects)
{
    const struct object *definer = objects_next_definer(objects, "malloc");
    return definer == objects->libc ? NULL : definer;
}

struct allocator native_allocator(const struct objects *objects)
{
    const struct object *library = native_library(objects);
    if (!next.mallinfo2)
        *(void **)&narrow_figures = next_function(objects, "mallinfo");
    struct allocator native = {.allocate = allocate,
                               .resize = resize,
                               .release = release,
                               .usable_bytes = usable_as_told,
                               .slab_page_bytes = kernel_page_bytes(),
                               .describe = next.mallinfo2 ? next.mallinfo2 : describe_narrowly,
                               .trim = next.malloc_trim};
    if (library) {
        native.name = base_name(library->path);
        native.least_usable_bytes = as_requested;
        native.is_library = true;
        if (!object_symbol(library, "malloc_usable_size"))
            native.usable_bytes = usable_as_requested;
        else if (object_symbol(library, "mallocx"))
            native.page_use = BLOCKS_IN_SLABS;
        else if (object_symbol(library, "tc_malloc") || object_symbol(library, "mi_malloc"))
            native.page_use = BLOCKS_OF_ONE_SIZE;
    } else {
        native.name = "glibc";
        native.usable_bytes = is_attached() ? usable_by_size : usable_by_header;
        native.least_usable_bytes = glibc_usable_bytes;
        native.header_bytes = GLIBC_HEADER_BYTES;
        native.page_use = BLOCKS_32_APART;
        native.shows_all_memory = native.is_the_systems = true;
        native.survey = survey_glibc;
    }
    return native;
}
