#include "interpose/space/thread_stacks.h"

#include "interpose/shim.h"
#include "interpose/space/pages.h"

enum { MAX_THREADS = 1 << 17, MAX_DESCRIPTOR_WORDS = 512, LIST_HEAD_BYTES = 16 };

static struct layout {
    uintptr_t lists[2]; /* by enum stack_use */
    size_t link_offset; /* in a descriptor */
    size_t descriptor_bytes;
    size_t storage_bytes; /* the descriptor included */
    size_t shim_storage_bytes;
    struct first_thread first;
} layout;

static const void *variable(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = object_symbol(object, name);
    return symbol ? (const void *)(object->bias + symbol->st_value) : NULL;
}

/* For debuggers, glibc describes a field by its width, its count and its offset. */
static size_t field_offset(const struct object *libc, const char *name)
{
    const uint32_t *field = variable(libc, name);
    return field ? field[2] : 0;
}

void thread_stacks_boot(const struct objects *objects)
{
    const struct object *libc = objects->libc;
    const struct object *loader = objects_definer(objects, NULL, "_rtld_global");
    const uint32_t *descriptor_bytes = variable(libc, "_thread_db_sizeof_pthread");
    void (*measure_storage)(size_t * bytes, size_t * alignment) = NULL;
    *(void **)&measure_storage = loader ? object_function(loader, "_dl_get_tls_static_info") : NULL;
    const uintptr_t *frames_end = loader ? variable(loader, "__libc_stack_end") : NULL;
    if (!descriptor_bytes || !measure_storage || !frames_end)
        return;
    layout.first = (struct first_thread){(uintptr_t)__builtin_thread_pointer(), *frames_end};
    size_t alignment;
    measure_storage(&layout.storage_bytes, &alignment);
    layout.descriptor_bytes = lower(*descriptor_bytes, MAX_DESCRIPTOR_WORDS * sizeof(uintptr_t));
    layout.link_offset = field_offset(libc, "_thread_db_pthread_list");
    uintptr_t globals = (uintptr_t)variable(loader, "_rtld_global");
    layout.lists[STACK_IN_USE] =
        globals + field_offset(libc, "_thread_db_rtld_global__dl_stack_used");
    /* The cache has no description, but follows the list of stacks that the program gave. */
    layout.lists[STACK_CACHED] =
        globals + field_offset(libc, "_thread_db_rtld_global__dl_stack_user") + LIST_HEAD_BYTES;
    for (size_t i = 0; i < objects->shim->segment_count; i++)
        if (objects->shim->segments[i].p_type == PT_TLS)
            layout.shim_storage_bytes = objects->shim->segments[i].p_memsz;
}

/* A descriptor begins with its own address. */
static bool is_descriptor(uintptr_t address)
{
    uintptr_t first;
    return memory_peek(&first, address, sizeof first) && first == address;
}

void thread_stacks_visit(void (*visit)(void *context, uintptr_t thread, enum stack_use use),
                         void *context)
{
    for (enum stack_use use = STACK_IN_USE; use <= STACK_CACHED; use++) {
        uintptr_t link = layout.lists[use];
        for (size_t count = 0; count < MAX_THREADS && memory_peek(&link, link, sizeof link) &&
                               is_descriptor(link - layout.link_offset);
             count++)
            visit(context, link - layout.link_offset, use);
    }
}

/* Where a descriptor keeps its stack's start and size is private. But only those two words give a
 * range that ends just above it. */
struct range thread_stack(uintptr_t thread)
{
    uintptr_t words[MAX_DESCRIPTOR_WORDS];
    struct range storage = thread_storage(thread);
    if (!memory_peek(words, thread, layout.descriptor_bytes))
        return (struct range){0};
    for (size_t i = layout.descriptor_bytes / sizeof *words; i-- > 1;) {
        struct range stack = {words[i - 1], words[i - 1] + words[i]};
        if (stack.start > words[i] && stack.start < storage.start &&
            stack.end - storage.end < PAGE_BYTES)
            return stack;
    }
    return (struct range){0};
}

struct first_thread thread_first(void)
{
    return layout.first;
}

struct range thread_storage(uintptr_t thread)
{
    uintptr_t end = thread + layout.descriptor_bytes;
    return (struct range){end - layout.storage_bytes, end};
}

struct range thread_shim_storage(uintptr_t thread)
{
    uintptr_t offset_of_self;
    __asm__("movq $self@dtpoff, %0" : "=r"(offset_of_self));
    uintptr_t own_start = (uintptr_t)&self - offset_of_self;
    uintptr_t start = own_start - (uintptr_t)__builtin_thread_pointer() + thread;
    return (struct range){start, start + layout.shim_storage_bytes};
}
