#include "interpose/loader/next.h"

#include <string.h>

struct next_functions next;

static const struct {
    const char *name;
    size_t offset;
} wanted[] = {
#define X(name) {#name, offsetof(struct next_functions, name)},
    NEXT_FUNCTIONS(X)
#undef X
};

static void *in_libc(const void *libc, const char *name, const void *bound)
{
    return object_holds(libc, bound) ? NULL : object_function(libc, name);
}

void *next_function(const struct objects *objects, const char *name)
{
    const struct object *definer = objects_definer(objects, objects->shim, name);
    /* Nothing follows us if we were loaded by dlopen, or preloaded after libc. */
    return object_function(definer ? definer : objects->libc, name);
}

void next_find(const struct objects *objects)
{
    object_rebind(objects->shim, in_libc, objects->libc);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        void *function = next_function(objects, wanted[i].name);
        memcpy((char *)&next + wanted[i].offset, &function, sizeof function);
    }
}
