#include "interpose/loader/next.h"

#include <string.h>

struct next_functions next;

static const struct {
    const char *name;
    size_t offset;
    bool is_old;
} wanted[] = {
#define X(name) {#name, offsetof(struct next_functions, name), false},
    NEXT_FUNCTIONS(X)
#undef X
#define OLD(name)                                                \
    {                                                            \
#name, offsetof(struct next_functions, old_##name), true \
    }
        OLD(posix_spawn),
    OLD(posix_spawnp),
    OLD(quick_exit),
#undef OLD
};

static int ask_kernel_for_time(clockid_t clock, struct timespec *time)
{
    return (int)SYS(clock_gettime, clock, time);
}

/* The first malloc may come before libc has started. Until then, an old one's clock_gettime
 * crashes, and its locks are stand-ins that do nothing. */
static void *past_old_libc(const struct objects *objects, const char *name)
{
    __typeof__(strcmp) *compare;
    *(void **)&compare = object_function(objects->libc, "strcmp");
    if (compare(name, "clock_gettime") != 0)
        return object_function(objects->libpthread, name);
    static const char *const in_vdso[] = {"__vdso_clock_gettime", "__kernel_clock_gettime"};
    for (size_t i = 0; i < COUNT_OF(in_vdso); i++) {
        const struct object *vdso = objects_definer(objects, NULL, in_vdso[i]);
        if (vdso)
            return object_function(vdso, in_vdso[i]);
    }
    return (void *)(uintptr_t)ask_kernel_for_time;
}

static void *in_libc(const void *context, const char *name, const void *bound)
{
    const struct objects *objects = context;
    bool is_old = !__GLIBC_PREREQ(2, 34) && objects->libpthread != objects->libc;
    void *function = is_old ? past_old_libc(objects, name) : NULL;
    return function || object_holds(objects->libc, bound) ? function
                                                          : object_function(objects->libc, name);
}

void *next_function(const struct objects *objects, const char *name)
{
    const struct object *definer = objects_next_definer(objects, name);
    /* Nothing follows us if we were loaded by dlopen, or preloaded after libc. */
    return object_function(definer ? definer : objects->libc, name);
}

void next_find(const struct objects *objects)
{
    object_rebind(objects->shim, in_libc, objects);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const char *name = wanted[i].name;
        void *function = next_function(objects, name);
        /* A library that wraps it in one version only stands in for all. */
        if (wanted[i].is_old && object_holds(objects->libc, function))
            function = object_old_function(objects->libc, name);
        memcpy((char *)&next + wanted[i].offset, &function, sizeof function);
    }
    *(void **)&next.libc_aligned_alloc = object_function(objects->libc, "aligned_alloc");
    *(void **)&next.libc_version = object_function(objects->libc, "gnu_get_libc_version");
}
