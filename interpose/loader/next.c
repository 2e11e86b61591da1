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

/* Beside a libpthread, libc's locks are stand-ins that do nothing until that has started. */
static void *in_libc(const void *context, const char *name, const void *bound)
{
    const struct objects *objects = context;
    void *function =
        objects->libpthread == objects->libc ? NULL : object_function(objects->libpthread, name);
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
