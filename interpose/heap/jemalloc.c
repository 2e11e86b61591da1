#include "interpose/heap/jemalloc.h"

#include "interpose/heap/jemalloc_calls.h"
#include "interpose/heap/jemalloc_dirty.h"
#include "interpose/heap/jemalloc_host.h"
#include "interpose/heap/jemalloc_pages.h"
#include "interpose/heap/own_record.h"
#include "interpose/platform/thread_stacks.h"
#include "stats/record/names.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <sys/mman.h>

enum {
    LEAST_NATIVE_BYTES = 32 * MIB,  /* from here on, glibc maps every block by itself */
    LEAST_SPARSE_BYTES = 128 * KIB, /* and from here on it may */
};

static struct allocator native;
static bool is_dismissed; /* by the program */
static bool is_abandoned; /* it may be locked for ever */
static _Thread_local bool knows_thread;

static bool has_given_way(void)
{
    return !shared_read(&allocator.is_cached);
}

/* From now on the heap has blocks of both. */
static const struct allocator *use_native(void)
{
    if (unlikely(!shared_read(&allocator.has_native_blocks))) {
        allocator.is_the_systems = native.is_the_systems;
        allocator.shows_all_memory = native.shows_all_memory;
        shared_write(&allocator.has_native_blocks, true);
    }
    return &native;
}

/* Calls that are under way end as they began. Any that sees a small native block sees this too. */
static void give_way(void)
{
    static char name[NAME_BYTES];
    if (has_given_way())
        return;
    shared_write(&cached_calls, false);
    if (!shared_swap(&allocator.is_cached, false))
        return;
    struct writer out = writer_to_text(name, sizeof name);
    write_format(&out, "%s, then %s", allocator.name, native.name);
    shared_write(&allocator.name, name);
    allocator.header_bytes = native.header_bytes;
    struct record *record = shared_read(&own_record);
    if (record) {
        name_copy(record->header->identity.allocator, NAME_BYTES, name);
        record_notify_threads(record);
    }
}

static void dismiss(void)
{
    is_dismissed = true;
    give_way();
}

/* It cleans up after a thread in a destructor. If it met one later, it would keep pointers into
 * that thread's dead storage. */
bool jemalloc_is_usable(void)
{
    if (unlikely(!knows_thread) && !is_abandoned && !thread_is_exiting() &&
        !(knows_thread = jemalloc_meet_thread()))
        give_way();
    return knows_thread && !is_abandoned;
}

static void *allocate_own(size_t size, int flags)
{
    if (size >= LEAST_NATIVE_BYTES || !jemalloc_is_usable())
        return NULL;
    if (!flags)
        return jemalloc_malloc(size);
    jemalloc_wanted_alignment = alignment_in(flags);
    void *block = jemalloc_mallocx(size, flags & PORTABLE_FLAGS);
    jemalloc_wanted_alignment = 0;
    return block;
}

static bool trim_own(void)
{
    if (!jemalloc_is_usable())
        return false;
    jemalloc_command("thread.tcache.flush");
    return jemalloc_purge();
}

/* When memory runs short, what either has free must serve the other too. */
static void *allocate(size_t size, int flags)
{
    void *block = has_given_way() ? NULL : allocate_own(size, flags);
    if (likely(block))
        return block;
    if (size < LEAST_NATIVE_BYTES ||
        (jemalloc_host.may_grow && !has_given_way() && !jemalloc_host.may_grow()))
        give_way();
    block = use_native()->allocate(size, flags);
    if (likely(block) || !knows_thread)
        return block;
    block = trim_own() ? native.allocate(size, flags) : NULL;
    return block || is_dismissed ? block : allocate_own(size, flags);
}

/* It takes a block back from a thread that it has not met, too. */
static void release(void *block, int flags)
{
    if (!jemalloc_owns(block))
        native.release(block, flags);
    else if (!is_abandoned)
        jemalloc_free(block);
}

/* Pages that the program has never touched must not become resident by a move. */
static void copy_block(char *to, const char *from, size_t bytes)
{
    if (bytes < LEAST_SPARSE_BYTES) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t done = 0, piece; done < bytes; done += piece) {
        piece = lower(PAGE_BYTES - (uintptr_t)(to + done) % PAGE_BYTES, bytes - done);
        if (!is_all_zero(from + done, piece) || !is_all_zero(to + done, piece))
            memcpy(to + done, from + done, piece);
    }
}

static bool resize_in_place(void *block, size_t size, int flags)
{
    if (size >= LEAST_NATIVE_BYTES || has_given_way() || !jemalloc_is_usable() ||
        (uintptr_t)block % alignment_in(flags) != 0)
        return false;
    size_t bytes = jemalloc_xallocx(block, size, 0, flags & PORTABLE_FLAGS);
    return bytes >= size && bytes <= allocator.least_usable_bytes(size);
}

static void *resize(void *block, size_t usable_bytes, size_t size, int flags)
{
    bool is_own = jemalloc_owns(block);
    if (!is_own && (size >= LEAST_NATIVE_BYTES || has_given_way()))
        return native.resize(block, usable_bytes, size, flags);
    if (is_own && resize_in_place(block, size, flags))
        return block;
    void *moved = allocate(size, flags);
    /* glibc can always shrink a block. */
    if (!moved && !is_own)
        return native.resize(block, usable_bytes, size, flags);
    if (!moved)
        return size <= usable_bytes ? block : NULL;
    copy_block(moved, block, lower(size, usable_bytes));
    release(block, 0);
    return moved;
}

/* It has four classes to each doubling. */
static size_t least_usable_bytes(size_t size)
{
    size_t step = (size_t)1 << (61 - __builtin_clzl(higher(size, 4 * GRANULE_BYTES + 1) - 1));
    return round_up(higher(size, 1), step);
}

static size_t usable_bytes(void *block, size_t size)
{
    if (!jemalloc_owns(block))
        return native.usable_bytes(block, size);
    return jemalloc_is_usable() ? jemalloc_malloc_usable_size(block) : least_usable_bytes(size);
}

static size_t statistic(const char *name)
{
    size_t value = 0;
    size_t bytes = sizeof value;
    jemalloc_mallctl(name, &value, &bytes, NULL, 0);
    return value;
}

static struct mallinfo2 describe(void)
{
    struct mallinfo2 info = allocator.has_native_blocks ? native.describe() : (struct mallinfo2){0};
    uint64_t epoch = 1;
    if (!jemalloc_is_usable())
        return info;
    jemalloc_command("thread.tcache.flush");
    jemalloc_mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
    size_t dirty_bytes =
        statistic(OF_ALL_ARENAS("stats.arenas", "pdirty")) * jemalloc_host.page_bytes;
    size_t used_bytes = statistic("stats.allocated");
    size_t held_bytes = higher(statistic("stats.active") + dirty_bytes, used_bytes);
    info.keepcost += dirty_bytes;
    info.uordblks += used_bytes;
    info.arena += held_bytes;
    info.fordblks += held_bytes - used_bytes;
    return info;
}

static int trim(size_t padding)
{
    bool has_released = trim_own();
    return (allocator.has_native_blocks && native.trim(padding)) || has_released;
}

static void give_back_spare(size_t freed_bytes, bool empties_cache)
{
    if (!jemalloc_is_usable())
        return;
    if (empties_cache)
        jemalloc_command("thread.tcache.flush");
    jemalloc_bound_dirty_pages(freed_bytes < LEAST_NATIVE_BYTES ? freed_bytes : 0,
                               !has_given_way());
}

static void survey(const struct memory_survey *survey)
{
    jemalloc_pages_visit(survey->claim, survey->context);
    if (shared_read(&allocator.has_native_blocks) && native.survey)
        native.survey(survey);
}

/* The last round of destructors would be too late. */
static void before_thread_ends(void)
{
    jemalloc_is_usable();
}

/* With one thread nothing can be locked, and taking every lock would copy their pages. */
static void around_fork(enum fork_step step)
{
    static _Thread_local bool is_locked;
    if (step == BEFORE_FORK) {
        if (__libc_single_threaded || !jemalloc_is_usable())
            return;
        jemalloc_host.before_fork();
        jemalloc_pages_lock();
        is_locked = true;
    } else if (is_locked) {
        is_locked = false;
        jemalloc_pages_unlock();
        (step == IN_PARENT ? jemalloc_host.in_parent : jemalloc_host.in_child)();
    } else if (step == IN_CHILD && !__libc_single_threaded) {
        is_abandoned = true;
        give_way();
    }
}

bool jemalloc_take_over(struct allocator *description, bool (*may_grow)(void))
{
    /* Whatever its start-up allocates still goes to the native allocator. */
    if (!(knows_thread = jemalloc_meet_thread()))
        return false;
    native = *description;
    /* glibc's sets itself up at its first call, which must come before any thread or filter. */
    if (native.is_the_systems)
        native.describe();
    /* Before 2.34, a calloc that is its first allocation writes every page. This one fails. */
    if (native.is_the_systems && !__GLIBC_PREREQ(2, 34))
        native.allocate(SIZE_MAX, 0);
    *description = (struct allocator){.name = "jemalloc",
                                      .allocate = allocate,
                                      .resize = resize,
                                      .release = release,
                                      .usable_bytes = usable_bytes,
                                      .describe = describe,
                                      .trim = trim,
                                      .least_usable_bytes = least_usable_bytes,
                                      .page_use = BLOCKS_IN_SLABS,
                                      .slab_page_bytes = jemalloc_host.page_bytes,
                                      .is_cached = true,
                                      .shows_all_memory = true,
                                      .owns = jemalloc_owns,
                                      .native = &native,
                                      .give_way = dismiss,
                                      .give_back_spare = give_back_spare,
                                      .survey = survey,
                                      .before_thread_ends = before_thread_ends,
                                      .around_fork = around_fork};
    jemalloc_host.may_grow = may_grow;
    return true;
}
