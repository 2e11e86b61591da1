#include "interpose/heap/other_libc.h"

#include "interpose/heap/heap.h"
#include "interpose/heap/native.h"
#include "interpose/heap/own_record.h"
#include "interpose/heap/threads.h"
#include "interpose/heap/variants.h"
#include "interpose/platform/link_maps.h"

#include <errno.h>

static struct other_libc {
    int *(*errno_location)(void);
    __typeof__(pthread_key_create) *create_key;
    bool has_reserved_keys;
} libcs[MAX_NAMESPACES];

static void *or_error(size_t number, void *block, int error)
{
    if (!block)
        *libcs[number].errno_location() = error;
    return block;
}

static void *allocate(size_t number, size_t size, int flags, struct caller caller)
{
    return or_error(number, heap_allocate(size, flags | other_heap_flag(number), caller), ENOMEM);
}

static void *allocate_array(size_t number, size_t count, size_t size, struct caller caller)
{
    size_t bytes;
    return allocate(number, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes, ZEROED,
                    caller);
}

static void *resize(size_t number, void *block, size_t size, struct caller caller)
{
    if (!block)
        return allocate(number, size, 0, caller);
    if (size > 0)
        return or_error(number, heap_resize(block, size, other_heap_flag(number), caller), ENOMEM);
    heap_free(block, other_heap_flag(number));
    return NULL;
}

static void *allocate_aligned(size_t number, size_t alignment, size_t size, struct caller caller)
{
    size_t power = rounded_alignment(alignment);
    return power ? allocate(number, size, aligned_to(power), caller)
                 : or_error(number, heap_refuse(errno), EINVAL);
}

static void *allocate_strictly_aligned(size_t number, size_t alignment, size_t size,
                                       struct caller caller)
{
    return aligned_alloc_refuses(alignment) ? or_error(number, heap_refuse(errno), EINVAL)
                                            : allocate_aligned(number, alignment, size, caller);
}

static int allocate_into(size_t number, void **result, size_t alignment, size_t size,
                         struct caller caller)
{
    if (posix_memalign_refuses(alignment)) {
        heap_refuse(errno);
        return EINVAL;
    }
    void *block = allocate_aligned(number, alignment, size, caller);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

static void *allocate_pages(size_t number, size_t size, struct caller caller)
{
    size_t bytes = size > PTRDIFF_MAX ? size : in_kernel_pages(size);
    return allocate_aligned(number, kernel_page_bytes(), bytes, caller);
}

/* Each libc numbers its keys from 0, but all keep the values in one array for each thread. So the
 * numbers up to ours are taken there too, or that code would be handed our values. */
static int create_key(size_t number, pthread_key_t *key, void (*destructor)(void *value))
{
    struct other_libc *libc = &libcs[number];
    pthread_key_t taken;
    if (!shared_swap(&libc->has_reserved_keys, true))
        while (libc->create_key(&taken, NULL) == 0 && taken < threads_last_key()) {
        }
    return libc->create_key(key, destructor);
}

// clang-format off
#define NUMBERS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

/* Only the entry that is called can tell whose call it is. */
#define DEFINE_ENTRIES(n) \
    static void *malloc_##n(size_t size) { return allocate(n, size, 0, CALLER); } \
    static void *calloc_##n(size_t count, size_t size) \
        { return allocate_array(n, count, size, CALLER); } \
    static void *realloc_##n(void *block, size_t size) { return resize(n, block, size, CALLER); } \
    static void free_##n(void *block) { heap_free(block, other_heap_flag(n)); } \
    static void *memalign_##n(size_t alignment, size_t size) \
        { return allocate_aligned(n, alignment, size, CALLER); } \
    static void *aligned_alloc_##n(size_t alignment, size_t size) \
        { return allocate_strictly_aligned(n, alignment, size, CALLER); } \
    static void *valloc_##n(size_t size) \
        { return allocate_aligned(n, kernel_page_bytes(), size, CALLER); } \
    static void *pvalloc_##n(size_t size) { return allocate_pages(n, size, CALLER); } \
    static int posix_memalign_##n(void **result, size_t alignment, size_t size) \
        { return allocate_into(n, result, alignment, size, CALLER); } \
    static int create_key_##n(pthread_key_t *key, void (*destructor)(void *value)) \
        { return create_key(n, key, destructor); }
NUMBERS(DEFINE_ENTRIES)

/* The names in each row lead to one entry. */
static const char *const names[][4] = {
    {"malloc", "__libc_malloc"}, {"calloc", "__libc_calloc"}, {"realloc", "__libc_realloc"},
    {"free", "__libc_free", "free_sized", "free_aligned_sized"}, {"memalign", "__libc_memalign"},
    {"aligned_alloc"}, {"valloc", "__libc_valloc"}, {"pvalloc", "__libc_pvalloc"},
    {"posix_memalign"}, {"pthread_key_create", "__pthread_key_create"}};

typedef void entry(void);
#define LIST_ENTRIES(n) \
    [n] = {(entry *)malloc_##n, (entry *)calloc_##n, (entry *)realloc_##n, (entry *)free_##n, \
           (entry *)memalign_##n, (entry *)aligned_alloc_##n, (entry *)valloc_##n, \
           (entry *)pvalloc_##n, (entry *)posix_memalign_##n, (entry *)create_key_##n},
// clang-format on

static void redirect(const struct other_namespace *space)
{
    entry *const entries[MAX_NAMESPACES][COUNT_OF(names)] = {NUMBERS(LIST_ENTRIES)};
    struct redirect redirects[COUNT_OF(names) * COUNT_OF(names[0])];
    size_t count = 0;
    /* An allocator library's blocks are laid out and measured in ways of its own, so beside one
     * only the last row is taken. */
    for (size_t row = allocator.is_library ? COUNT_OF(names) - 1 : 0; row < COUNT_OF(names); row++)
        for (size_t i = 0; i < COUNT_OF(names[0]) && names[row][i]; i++)
            redirects[count++] =
                (struct redirect){names[row][i], (void *)(uintptr_t)entries[space->number][row]};
    object_redefine(&space->libc, redirects, count);
}

#define FIND(variable, name) (*(void **)&(variable) = object_function(&space->libc, name))

static void capture(const struct other_namespace *space)
{
    struct other_heap *heap = &other_heaps[space->number];
    struct other_libc *libc = &libcs[space->number];
    libc->has_reserved_keys = false;
    FIND(libc->errno_location, "__errno_location");
    FIND(libc->create_key, "pthread_key_create");
    FIND(heap->malloc, "malloc");
    FIND(heap->calloc, "calloc");
    FIND(heap->realloc, "realloc");
    FIND(heap->memalign, "memalign");
    FIND(heap->free, "free");
    /* Blocks of glibc's are counted beside the private jemalloc's only once it has given way. */
    if (allocator.give_way)
        allocator.give_way();
    namespaces_expect_threads();
    redirect(space);
}

/* An old loader leaves no way to create_key. But a value is kept with the number of times that its
 * key was made, and another libc passes over it if that differs from its own count. */
void other_libc_boot(void)
{
    pthread_key_t keys[2]; /* the private jemalloc's, and the one for a thread's end */
    size_t count = 0;
    while (link_maps_are_needed() && count < COUNT_OF(keys) &&
           pthread_key_create(&keys[count], NULL) == 0)
        count++;
    while (count > 0)
        pthread_key_delete(keys[--count]);
}

void other_libc_capture(void)
{
    struct other_namespace space;
    if (own_stage != STAGE_COUNTING || !namespace_being_loaded(&space))
        return;
    if (space.number > 0 && !space.is_bound && !namespace_redirects(&space, "pthread_key_create"))
        capture(&space);
    if (space.has_own_malloc || !namespace_redirects(&space, "malloc"))
        record_note(own_record, SHORTFALL_NAMESPACE_UNCOUNTED);
}
