#include "interpose/heap/jemalloc.h"

#include "interpose/heap/jemalloc_host.h"
#include "interpose/loader/next.h"
#include "stats/size_class.h"

#include <string.h>
#include <sys/mman.h>

enum {
    CHECKED_REQUEST_BYTES = 256 * MIB,
    JEMALLOC_BASE_BYTES = 2 * MIB, /* the unit and alignment of its metadata */
};

/* 4096 is jemalloc's number for all arenas. */
#define OF_ALL_ARENAS(prefix, suffix) prefix ".4096." suffix

void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

/* The allocator that it took over from. */
static struct allocator fallback;

/* jemalloc maps memory in a way that skips the kernel's check for absurd sizes. A program that
 * would have been told no would be killed for want of memory instead. */
static bool kernel_would_give(size_t size)
{
    if (likely(size < CHECKED_REQUEST_BYTES))
        return true;
    long start = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start >= 0 && SYS(munmap, start, size) == 0;
}

static void *allocate(size_t size, int flags)
{
    if (!kernel_would_give(size))
        return NULL;
    return flags ? jemalloc_mallocx(size, flags & PORTABLE_FLAGS) : jemalloc_malloc(size);
}

static void *resize(void *block, size_t size, int flags)
{
    return kernel_would_give(size) ? jemalloc_rallocx(block, size, flags & PORTABLE_FLAGS) : NULL;
}

static void release(void *block, int flags)
{
    (void)flags;
    jemalloc_free(block);
}

static size_t usable_bytes(void *block, size_t size)
{
    (void)size;
    return jemalloc_malloc_usable_size(block);
}

/* It has four classes to each doubling. */
static size_t least_usable_bytes(size_t size)
{
    size_t step = (size_t)1 << (61 - __builtin_clzl(higher(size, 4 * GRANULE_BYTES + 1) - 1));
    return round_up(higher(size, 1), step);
}

static size_t statistic(const char *name)
{
    size_t value = 0;
    size_t bytes = sizeof value;
    jemalloc_mallctl(name, &value, &bytes, NULL, 0);
    return value;
}

/* Returns the bytes that it could give back. */
static size_t refresh_statistics(void)
{
    uint64_t epoch = 1;
    jemalloc_mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
    jemalloc_mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
    return statistic(OF_ALL_ARENAS("stats.arenas", "pdirty")) * PAGE_BYTES;
}

static struct mallinfo2 describe(void)
{
    struct mallinfo2 info = {.keepcost = refresh_statistics()};
    info.uordblks = statistic("stats.allocated");
    info.arena = statistic("stats.active") + info.keepcost;
    info.fordblks = info.arena > info.uordblks ? info.arena - info.uordblks : 0;
    return info;
}

static int trim(size_t padding)
{
    (void)padding;
    bool releases = refresh_statistics() > 0;
    jemalloc_mallctl(OF_ALL_ARENAS("arena", "purge"), NULL, NULL, NULL, 0);
    return releases;
}

/* A run of metadata begins with its size, and a record of the part at its end that is unused. */
static size_t metadata_bytes_at(const struct memory_survey *survey, uintptr_t address)
{
    struct {
        size_t bytes;
        uintptr_t link_and_flags[2];
        uintptr_t unused_start;
        size_t unused_bytes;
    } header;
    bool is_header = survey->peek(survey->context, &header, address, sizeof header) &&
                     header.bytes % JEMALLOC_BASE_BYTES == 0 && header.unused_start > address &&
                     header.unused_start + header.unused_bytes == address + header.bytes;
    return is_header ? header.bytes : 0;
}

static void claim_mapping(void *context, uintptr_t start, size_t bytes)
{
    const struct memory_survey *survey = context;
    uintptr_t end = start + bytes;
    for (uintptr_t at = round_up(start, JEMALLOC_BASE_BYTES); at < end;) {
        size_t metadata_bytes = metadata_bytes_at(survey, at);
        if (metadata_bytes > 0 && metadata_bytes <= end - at) {
            survey->claim(survey->context, (struct range){start, at}, false);
            survey->claim(survey->context, (struct range){at, at + metadata_bytes}, true);
            start = at += metadata_bytes;
        } else {
            at += JEMALLOC_BASE_BYTES;
        }
    }
    survey->claim(survey->context, (struct range){start, end}, false);
}

static void survey_mappings(const struct memory_survey *survey)
{
    jemalloc_visit_mappings(claim_mapping, (void *)survey);
}

/* It cleans up in a destructor. If a thread first met it in the last round of destructors, it would
 * keep pointers into the thread's dead storage. */
static void meet_thread(void)
{
    jemalloc_free(jemalloc_malloc(1));
}

static void *resize_abandoned(void *block, size_t size, int flags)
{
    if (!jemalloc_owns(block))
        return fallback.resize(block, size, flags);
    void *moved = fallback.allocate(size, flags);
    return moved ? memcpy(moved, block, lower(size, jemalloc_malloc_usable_size(block))) : NULL;
}

static void release_abandoned(void *block, int flags)
{
    if (!jemalloc_owns(block))
        fallback.release(block, flags);
}

static size_t usable_bytes_abandoned(void *block, size_t size)
{
    return (jemalloc_owns(block) ? usable_bytes : fallback.usable_bytes)(block, size);
}

static size_t as_requested(size_t size)
{
    return size;
}

/* It may be locked for ever. New blocks come from the fallback, and old ones are never given back.
 */
static void abandon(struct allocator *description)
{
    *description = (struct allocator){.name = fallback.name,
                                      .allocate = fallback.allocate,
                                      .resize = resize_abandoned,
                                      .release = release_abandoned,
                                      .usable_bytes = usable_bytes_abandoned,
                                      .describe = fallback.describe,
                                      .trim = fallback.trim,
                                      .least_usable_bytes = as_requested,
                                      .page_use = fallback.page_use,
                                      .survey = survey_mappings};
}

bool jemalloc_take_over(struct allocator *native)
{
    /* Whatever its start-up allocates still goes to the native allocator. */
    void *first = jemalloc_malloc(1);
    jemalloc_free(first);
    /* fork takes the lock on stdio's list of files, whose holder may be waiting for a thread that
     * is in malloc. glibc takes it before its own allocator's locks, and so must we. */
    next.__register_atfork(_IO_list_lock, _IO_list_unlock, _IO_list_resetlock, NULL);
    if (!first)
        return false;
    fallback = *native;
    *native = (struct allocator){.name = "jemalloc",
                                 .allocate = allocate,
                                 .resize = resize,
                                 .release = release,
                                 .usable_bytes = usable_bytes,
                                 .describe = describe,
                                 .trim = trim,
                                 .least_usable_bytes = least_usable_bytes,
                                 .page_use = BLOCKS_IN_SLABS,
                                 .is_cached = true,
                                 .shows_all_memory = true,
                                 .owns = jemalloc_owns,
                                 .survey = survey_mappings,
                                 .before_thread_ends = meet_thread,
                                 .after_bare_fork = abandon};
    return true;
}
