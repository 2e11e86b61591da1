#include "interpose/platform/thread_stacks.h"

#include "interpose/platform/cpu.h"
#include "interpose/platform/environment.h"
#include "interpose/platform/page_map.h"

#include <sys/resource.h>

enum { MOST_FIRST_STACK_BYTES = 64 * MIB };
enum { MAX_THREADS = 1 << 17, MAX_DESCRIPTOR_WORDS = 512, LIST_HEAD_BYTES = 16 };

static struct layout {
    uintptr_t lists[2]; /* by enum stack_use */
    size_t link_offset; /* in a descriptor */
    size_t flags_offset;
    size_t id_offset;
    size_t descriptor_bytes;
    size_t storage_bytes; /* with the descriptor, if that is at the thread pointer */
    size_t shim_storage_bytes;
    struct first_thread first;
} layout;

/* For debuggers, glibc describes a field by its width, its count and its offset. */
static size_t offset_in(const uint32_t *field)
{
    return field ? field[2] : 0;
}

static bool read_descriptions(const void *(*find)(const void *context, const char *name),
                              const void *context)
{
    const uint32_t *descriptor_bytes = find(context, "_thread_db_sizeof_pthread");
    if (!descriptor_bytes)
        return false;
    layout.descriptor_bytes = lower(*descriptor_bytes, MAX_DESCRIPTOR_WORDS * sizeof(uintptr_t));
    layout.link_offset = offset_in(find(context, "_thread_db_pthread_list"));
    layout.id_offset = offset_in(find(context, "_thread_db_pthread_tid"));
    layout.flags_offset = offset_in(find(context, "_thread_db_pthread_cancelhandling"));
    uintptr_t globals = (uintptr_t)find(context, "_rtld_global");
    layout.lists[STACK_IN_USE] =
        globals + offset_in(find(context, "_thread_db_rtld_global__dl_stack_used"));
    /* The cache has no description, but follows the list of stacks that the program gave. */
    layout.lists[STACK_CACHED] = globals +
                                 offset_in(find(context, "_thread_db_rtld_global__dl_stack_user")) +
                                 LIST_HEAD_BYTES;
    return true;
}

/* Before 2.34 glibc exports no descriptions, but those versions no longer change. Their two lists
 * are the only ones in libpthread's data, and are still empty: each points to itself. */
static void assume_old_layout(struct range data)
{
    layout.descriptor_bytes = OLD_DESCRIPTOR_BYTES;
    layout.link_offset = OLD_LINK_OFFSET;
    layout.id_offset = layout.link_offset + 16;
    layout.flags_offset = layout.link_offset + 72;
    size_t count = 0;
    for (uintptr_t at = data.start; at + LIST_HEAD_BYTES <= data.end && count < 2; at += sizeof at)
        if (((const uintptr_t *)at)[0] == at && ((const uintptr_t *)at)[1] == at)
            layout.lists[count++ == OLD_PLACE_OF_CACHE ? STACK_CACHED : STACK_IN_USE] = at;
}

void thread_stacks_boot(const void *(*find)(const void *context, const char *name),
                        const void *context, size_t shim_storage_bytes,
                        struct range libpthread_data)
{
    void (*measure_storage)(size_t * bytes, size_t * alignment) = NULL;
    *(const void **)&measure_storage = find(context, "_dl_get_tls_static_info");
    if (!measure_storage)
        return;
    if (libpthread_data.start)
        assume_old_layout(libpthread_data);
    else if (!read_descriptions(find, context))
        return;
    layout.first =
        (struct first_thread){(uintptr_t)__builtin_thread_pointer(), (uintptr_t)__libc_stack_end};
    size_t alignment;
    measure_storage(&layout.storage_bytes, &alignment);
    layout.shim_storage_bytes = shim_storage_bytes;
}

/* From the thread pointer. */
static intptr_t descriptor_offset(void)
{
    return CPU_STORAGE_IS_ABOVE ? -(intptr_t)layout.descriptor_bytes : 0;
}

static uintptr_t descriptor_of(uintptr_t thread)
{
    return thread + (uintptr_t)descriptor_offset();
}

/* The loader's words around a head include timings, which now and then look like a stack's size. */
static bool is_list_head(uintptr_t link)
{
    return link == layout.lists[STACK_IN_USE] || link == layout.lists[STACK_CACHED];
}

void thread_stacks_visit(void (*visit)(void *context, uintptr_t thread, enum stack_use use),
                         void *context)
{
    for (enum stack_use use = STACK_IN_USE; use <= STACK_CACHED; use++) {
        uintptr_t link = layout.lists[use];
        for (size_t count = 0; count < MAX_THREADS && memory_peek(&link, link, sizeof link);
             count++) {
            uintptr_t thread = link - layout.link_offset - (uintptr_t)descriptor_offset();
            if (is_list_head(link) || !thread_stack(thread).start)
                break; /* or it was a thread a moment ago */
            visit(context, thread, use);
        }
    }
}

/* Where a descriptor keeps its stack's start and size is private. But only those two words give a
 * range that ends just above it. */
static struct range stack_among(const uintptr_t *words, uintptr_t thread)
{
    struct range storage = thread_storage(thread);
    for (size_t i = layout.descriptor_bytes / sizeof *words; i-- > 1;) {
        struct range stack = {words[i - 1], words[i - 1] + words[i]};
        if (stack.start > words[i] && stack.start < storage.start &&
            stack.end - storage.end < PAGE_BYTES)
            return stack;
    }
    return (struct range){0};
}

struct range thread_stack(uintptr_t thread)
{
    uintptr_t words[MAX_DESCRIPTOR_WORDS];
    return memory_peek(words, descriptor_of(thread), layout.descriptor_bytes)
               ? stack_among(words, thread)
               : (struct range){0};
}

struct range thread_own_stack(void)
{
    uintptr_t thread = (uintptr_t)__builtin_thread_pointer();
    struct range stack = stack_among((const uintptr_t *)descriptor_of(thread), thread);
    struct rlimit limit = {0};
    if (stack.start || SYS(prlimit64, 0, RLIMIT_STACK, NULL, &limit) < 0)
        return stack;
    /* The arguments may have taken a quarter. */
    uintptr_t end = (uintptr_t)__libc_stack_end;
    return (struct range){end - lower(limit.rlim_cur, MOST_FIRST_STACK_BYTES) / 2, end};
}

static int own_field(size_t offset)
{
    return offset ? *(const volatile int *)((const char *)__builtin_thread_pointer() +
                                            descriptor_offset() + offset)
                  : 0;
}

int thread_noted_id(void)
{
    return own_field(layout.id_offset);
}

bool thread_is_exiting(void)
{
    enum { EXITING = 0x10 };
    return own_field(layout.flags_offset) & EXITING;
}

struct first_thread thread_first(void)
{
    return layout.first;
}

struct range thread_storage(uintptr_t thread)
{
    if (CPU_STORAGE_IS_ABOVE)
        return (struct range){descriptor_of(thread), thread + layout.storage_bytes};
    uintptr_t end = thread + layout.descriptor_bytes;
    return (struct range){end - layout.storage_bytes, end};
}

struct range thread_descriptor(uintptr_t thread)
{
    return (struct range){descriptor_of(thread), CPU_STORAGE_IS_ABOVE ? thread + 2 * sizeof thread
                                                                      : thread_storage(thread).end};
}

struct range thread_shim_storage(uintptr_t thread)
{
    uintptr_t start = thread + (uintptr_t)cpu_own_storage_offset();
    return (struct range){start, start + layout.shim_storage_bytes};
}
