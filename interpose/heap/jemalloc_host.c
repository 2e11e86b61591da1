#include "interpose/heap/jemalloc_host.h"

#include "interpose/heap/own_record.h"
#include "interpose/heap/stamp_table.h"
#include "interpose/loader/next.h"
#include "interpose/platform/range.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MAX_RANGES = 1 << 16, ARENAS_PER_CPU = 4, LEAST_ARENAS = 16, MOST_ARENAS = 1024 };

/* Unsorted, with neighbours joined, so there are few. A range whose end is 0 is vacant. */
static struct range ranges[MAX_RANGES];
static size_t range_count;
static int64_t mapped_bytes;
WIPED_ON_FORK static struct lock mappings_lock;

uint64_t address_space_limit_bytes(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = space;
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &space);
    SYS(prlimit64, 0, RLIMIT_DATA, NULL, &data);
    return space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
}

void jemalloc_visit_mappings(void (*visit)(void *context, uintptr_t start, size_t bytes),
                             void *context)
{
    for (size_t i = 0; i < shared_read(&range_count); i++) {
        struct range range = {shared_read(&ranges[i].start), shared_read(&ranges[i].end)};
        if (range.start < range.end)
            visit(context, range.start, range.end - range.start);
    }
}

bool jemalloc_owns(const void *address)
{
    for (size_t i = 0; i < shared_read(&range_count); i++) {
        if ((uintptr_t)address >= shared_read(&ranges[i].start) &&
            (uintptr_t)address < shared_read(&ranges[i].end))
            return true;
    }
    return false;
}

void jemalloc_report_mapped_bytes(void)
{
    struct record *record = shared_read(&own_record);
    if (record)
        shared_write(&record->header->mapped_bytes, shared_read(&mapped_bytes));
}

static void add_range(uintptr_t start, uintptr_t end)
{
    struct range *vacant = range_count < MAX_RANGES ? &ranges[range_count] : NULL;
    for (struct range *range = ranges; range < ranges + range_count; range++) {
        if (range->end == 0) {
            vacant = range;
        } else if (range->start == end || range->end == start) {
            shared_write(range->start == end ? &range->start : &range->end,
                         range->start == end ? start : end);
            return;
        }
    }
    if (!vacant)
        return;
    shared_write(&vacant->start, start);
    shared_write(&vacant->end, end);
    shared_write(&range_count, range_count + (vacant == &ranges[range_count]));
}

static void remove_range(uintptr_t start, uintptr_t end)
{
    for (struct range *range = ranges; range < ranges + range_count; range++) {
        struct range old = *range;
        if (old.end <= start || old.start >= end)
            continue;
        if (old.start < start && old.end > end)
            add_range(end, old.end);
        if (old.start < start)
            shared_write(&range->end, start);
        else if (old.end > end)
            shared_write(&range->start, end);
        else
            shared_write(&range->end, 0);
    }
}

static void note_mapping(void (*change)(uintptr_t start, uintptr_t end), uintptr_t start,
                         size_t bytes)
{
    lock_take(&mappings_lock);
    change(start, start + bytes);
    shared_add(&mapped_bytes, change == add_range ? (int64_t)bytes : -(int64_t)bytes);
    jemalloc_report_mapped_bytes();
    lock_release(&mappings_lock);
}

/* Only jemalloc.syms refers to the functions below. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void *host_mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    long start = SYS(mmap, address, bytes, protection, flags, fd, offset);
    if (start < 0)
        return MAP_FAILED;
    if (!(flags & MAP_FIXED))
        note_mapping(add_range, (uintptr_t)start, bytes);
    return (void *)start;
}

/* A failure only leaves memory mapped, and jemalloc would print a complaint. */
int host_munmap(void *address, size_t bytes)
{
    note_mapping(remove_range, (uintptr_t)address, bytes);
    stamp_table_drop_pages((struct range){(uintptr_t)address, (uintptr_t)address + bytes});
    SYS(munmap, address, bytes);
    return 0;
}

int host_madvise(void *address, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE)
        stamp_table_drop_pages((struct range){(uintptr_t)address, (uintptr_t)address + bytes});
    return SYS(madvise, address, bytes, advice) < 0 ? -1 : 0;
}

int host_mprotect(void *address, size_t bytes, int protection)
{
    return SYS(mprotect, address, bytes, protection) < 0 ? -1 : 0;
}

/* With no owner, the handlers outlive this library's destructors. */
int host_pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    return next.__register_atfork(prepare, parent, child, NULL);
}

ssize_t host_readlink(const char *path, const char *target, size_t capacity)
{
    (void)path, (void)target, (void)capacity;
    errno = ENOENT;
    return -1;
}

/* It opens, reads, writes and closes this way. What it would read in /sys, the kernel's policy on
 * huge pages, matters only to options that are off. */
long host_syscall(long number, long first, long second, long third)
{
    if (number == SYS_open && starts_with((const char *)first, "/sys/"))
        return -1;
    return larger(sys_call(number, first, second, third, 0, 0, 0), -1);
}

/* jemalloc asks only for MALLOC_CONF. It gives each new thread an unused arena while there is
 * one. */
const char *host_secure_getenv(const char *name)
{
    (void)name;
    /* By default it never gives address space back, which a limit on that cannot bear. */
    if (address_space_limit_bytes() != UINT64_MAX)
        return "narenas:2,retain:false,dirty_decay_ms:0,dss:disabled";
    cpu_set_t cpus = {0};
    SYS(sched_getaffinity, 0, sizeof cpus, &cpus);
    static char options[48];
    struct writer out = writer_to_text(options, sizeof options);
    write_format(
        &out, "narenas:%ld,dss:disabled",
        smaller(larger((int64_t)ARENAS_PER_CPU * CPU_COUNT(&cpus), LEAST_ARENAS), MOST_ARENAS));
    return options;
}

static void unused(void)
{
    __builtin_trap();
}

void host_unused_backtrace(void) __attribute__((alias("unused")));
void host_unused_get_ip(void) __attribute__((alias("unused")));
void host_unused_exp(void) __attribute__((alias("unused")));
void host_unused_log(void) __attribute__((alias("unused")));
void host_unused_round(void) __attribute__((alias("unused")));
