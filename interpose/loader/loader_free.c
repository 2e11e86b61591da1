#include "interpose/loader/loader_free.h"

#include "interpose/platform/link_maps.h"

#include <string.h>

static void (*unwatched_free)(void *block);

static void watched_free(void *block)
{
    link_maps_before_free(block);
    unwatched_free(block);
}

static void *in_place_of_free(const void *context, const char *name, const void *bound)
{
    (void)context;
    if (strcmp(name, "free") != 0)
        return NULL;
    if (!unwatched_free)
        *(const void **)&unwatched_free = bound;
    return (void *)(uintptr_t)watched_free;
}

static void *in_place_of_address(const void *context, const char *name, const void *bound)
{
    (void)context, (void)name;
    return (uintptr_t)bound == (uintptr_t)unwatched_free ? (void *)(uintptr_t)watched_free : NULL;
}

/* The loader binds free like any library, or from glibc 2.32 and in RHEL 8 keeps it in a variable.
 */
void loader_free_watch(const struct objects *objects)
{
    FOR_EACH (loader, objects->all) {
        if (!object_holds(loader, (const void *)_r_debug.r_brk))
            continue;
        object_rebind(loader, in_place_of_free, NULL);
        if (unwatched_free)
            return;
        *(void **)&unwatched_free = object_function(objects_definer(objects, NULL, "free"), "free");
        loader_rebind(loader, in_place_of_address, NULL);
    }
}
