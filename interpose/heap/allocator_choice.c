#include "interpose/heap/allocator_choice.h"

#include "interpose/heap/jemalloc.h"
#include "interpose/heap/native.h"
#include "interpose/platform/environment.h"
#include "stats/strings.h"

#include <sys/resource.h>

struct allocator allocator;

static bool is_limited(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur != RLIM_INFINITY;
}

/* jemalloc rounds sizes up further than glibc, and so would meet a limit sooner. */
static bool is_memory_unlimited(void)
{
    return !is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA);
}

static bool is_overcommit_strict(void)
{
    char mode = '0';
    AUTO_CLOSED int fd = sys_open_at(AT_FDCWD, "/proc/sys/vm/overcommit_memory", O_RDONLY, 0);
    return fd >= 0 && SYS(read, fd, &mode, 1) == 1 && mode == '2';
}

/* glibc takes each of mallopt's parameters from the environment too, in two spellings. */
static bool is_tuned_by(const char *variable, const char *tunable)
{
    const char *tunables = environment_value(first_environment(), "GLIBC_TUNABLES");
    return environment_value(first_environment(), variable) ||
           (tunables && strstr(tunables, tunable));
}

static bool is_glibc_tuned(void)
{
    static const char *const variables[] = {
        "MALLOC_ARENA_MAX", "MALLOC_ARENA_TEST", "MALLOC_MMAP_MAX_",       "MALLOC_MMAP_THRESHOLD_",
        "MALLOC_PERTURB_",  "MALLOC_TOP_PAD_",   "MALLOC_TRIM_THRESHOLD_",
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (is_tuned_by(variables[i], "glibc.malloc."))
            return true;
    return false;
}

void allocator_boot(const struct objects *objects, enum allocator_choice choice, bool measures)
{
    allocator = native_allocator(objects);
    if (measures && choice == ALLOCATOR_JEMALLOC)
        jemalloc_take_over(&allocator, NULL);
    else if (measures && choice == ALLOCATOR_AUTO && !allocator.is_library && !is_glibc_tuned() &&
             is_memory_unlimited() && !is_overcommit_strict())
        jemalloc_take_over(&allocator, is_memory_unlimited);
    allocator.keeps_pages =
        allocator.is_the_systems && is_tuned_by("MALLOC_MMAP_MAX_", "glibc.malloc.mmap_max=");
}
