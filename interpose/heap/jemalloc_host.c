#include "interpose/heap/jemalloc_host.h"

#include "interpose/heap/jemalloc_calls.h"
#include "interpose/heap/jemalloc_pages.h"
#include "interpose/heap/own_record.h"
#include "stats/host/pages.h"
#include "stats/text/writer.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>

enum {
    ARENAS_PER_CPU = 4,
    LEAST_ARENAS = 16,
    /* For a new arena's metadata, a leaf of its index, a chunk, and room to align them. */
    MEETING_BYTES = 5 * CHUNK_BYTES,
};

/* Every size must have a class: see take_pages and least_usable_bytes. */
#ifdef JEMALLOC_DROPS_LARGE_CLASSES
#define SIZE_CLASS_OPTIONS ",disable_large_size_classes:false"
#else
#define SIZE_CLASS_OPTIONS ""
#endif

struct jemalloc_host jemalloc_host = {.page_bytes = LARGEST_PAGE_BYTES};
_Thread_local size_t jemalloc_wanted_alignment;
static _Thread_local bool is_meeting;
static _Thread_local void *held_ready;

static bool let_go_of_held(void)
{
    void *memory = held_ready;
    held_ready = NULL;
    return memory && SYS(munmap, memory, MEETING_BYTES) == 0;
}

bool jemalloc_meet_thread(void)
{
    if (!(held_ready = pages_map_unlisted(MEETING_BYTES, PAGE_BYTES)))
        return false;
    if (__libc_single_threaded)
        let_go_of_held(); /* nobody else can take it */
    is_meeting = true;
    void *block = jemalloc_malloc(1);
    is_meeting = false;
    jemalloc_free(block);
    let_go_of_held();
    return block != NULL;
}

static void report_mapped_bytes(void)
{
    struct record *record = shared_read(&own_record);
    if (record)
        shared_write(&record->header->mapped_bytes, jemalloc_pages_totals().mapped_bytes);
}

/* A large block has a page added, so only metadata comes in whole chunks. */
static void *take_pages(size_t bytes)
{
    /* Its page is fixed when it is built, and it soon asks for a single one. */
    if (bytes < jemalloc_host.page_bytes)
        jemalloc_host.page_bytes = bytes;
    return bytes % CHUNK_BYTES == 0
               ? jemalloc_pages_take_for_metadata(bytes)
               : jemalloc_pages_take(bytes, jemalloc_host.page_bytes, jemalloc_wanted_alignment,
                                     is_meeting ? NULL : jemalloc_host.may_grow);
}

/* Only jemalloc.syms refers to the functions below. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void *host_mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    (void)protection, (void)flags, (void)fd, (void)offset;
    if (address) {
        struct range pages = {(uintptr_t)address, (uintptr_t)address + bytes};
        return jemalloc_pages_take_at(pages) ? address : MAP_FAILED;
    }
    int64_t mapped_bytes = jemalloc_pages_totals().mapped_bytes;
    void *pages = take_pages(bytes);
    if (!pages && let_go_of_held())
        pages = take_pages(bytes);
    if (jemalloc_pages_totals().mapped_bytes > mapped_bytes)
        report_mapped_bytes();
    return pages ? pages : MAP_FAILED;
}

int host_munmap(void *address, size_t bytes)
{
    jemalloc_pages_give_back((struct range){(uintptr_t)address, (uintptr_t)address + bytes});
    report_mapped_bytes();
    return 0;
}

/* It zeroes a large block in this way, and gives no other advice that matters. */
int host_madvise(void *address, size_t bytes, int advice)
{
    if (advice != MADV_DONTNEED)
        return -1;
    pages_clear(address, bytes);
    return 0;
}

int host_mprotect(void *address, size_t bytes, int protection)
{
    return SYS(mprotect, address, bytes, protection) < 0 ? -1 : 0;
}

int host_pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    jemalloc_host.before_fork = prepare;
    jemalloc_host.in_parent = parent;
    jemalloc_host.in_child = child;
    return 0;
}

ssize_t host_readlink(const char *path, const char *target, size_t capacity)
{
    (void)path, (void)target, (void)capacity;
    errno = ENOENT;
    return -1;
}

/* It opens, reads, writes and closes this way. What it would read, the kernel's policies on huge
 * pages and on overcommit, matters only to options that are off. */
long host_syscall(long number, long first, long second, long third)
{
    return number == SYS_write ? larger(SYS(write, first, second, third), -1) : -1;
}

int host_sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *cpus)
{
    memset(cpus, 0, bytes);
    if (SYS(sched_getaffinity, pid, bytes, cpus) < 0)
        CPU_SET(0, cpus);
    return 0;
}

/* jemalloc asks only for MALLOC_CONF, and gets ours: the environment's is meant for the program's
 * own copy. It gives each new thread an unused arena while there is one.
 * Its own caches are small, since an idle thread keeps what they hold. */
const char *host_secure_getenv(const char *name)
{
    (void)name;
    cpu_set_t cpus;
    host_sched_getaffinity(0, sizeof cpus, &cpus);
    jemalloc_host.arenas = (size_t)smaller(
        larger((int64_t)ARENAS_PER_CPU * CPU_COUNT(&cpus), LEAST_ARENAS), MOST_JEMALLOC_ARENAS);
    static char options[256];
    struct writer out = writer_to_text(options, sizeof options);
    write_format(&out,
                 "narenas:%ld,dss:disabled,retain:false,oversize_threshold:0,trust_madvise:true,"
                 "background_thread:false,tcache_nslots_small_min:8,tcache_nslots_large:"
                 "4" SIZE_CLASS_OPTIONS,
                 (int64_t)jemalloc_host.arenas);
    return options;
}

const char *host_getenv(const char *name) __attribute__((alias("host_secure_getenv")));

static void unused(void)
{
    __builtin_trap();
}

void host_unused_backtrace(void) __attribute__((alias("unused")));
void host_unused_get_ip(void) __attribute__((alias("unused")));
void host_unused_dlsym(void) __attribute__((alias("unused")));
void host_unused_exp(void) __attribute__((alias("unused")));
void host_unused_log(void) __attribute__((alias("unused")));
void host_unused_round(void) __attribute__((alias("unused")));
