#include "interpose/heap/capture.h"

#include "interpose/heap/mallocx.h"
#include "interpose/heap/native.h"
#include "interpose/loader/next.h"

#include <string.h>

/* A library loaded with RTLD_DEEPBIND binds straight to libc's malloc and free, and would mix two
 * heaps. So libc's own symbols are pointed at ours. */
static void capture_libc(const struct objects *objects)
{
    static const char *const names[] = {
        "malloc",          "calloc",
        "realloc",         "free",
        "memalign",        "aligned_alloc",
        "posix_memalign",  "valloc",
        "pvalloc",         "malloc_usable_size",
        "free_sized",      "free_aligned_sized",
        "__libc_malloc",   "__libc_calloc",
        "__libc_realloc",  "__libc_free",
        "__libc_memalign", "__libc_valloc",
        "__libc_pvalloc",
    };
    struct redirect redirects[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        redirects[i] = (struct redirect){names[i], object_function(objects->shim, names[i])};
    object_redefine(objects->libc, redirects, COUNT_OF(names));
}

#define WITH_SUFFIXES(prefix)                                  \
    prefix, prefix "RKSt9nothrow_t", prefix "St11align_val_t", \
        prefix "St11align_val_tRKSt9nothrow_t"
#define SIZED(prefix) prefix "m", prefix "mSt11align_val_t"

static const char *const operators[] = {
    WITH_SUFFIXES("_Znwm"),  WITH_SUFFIXES("_Znam"), WITH_SUFFIXES("_ZdlPv"),
    WITH_SUFFIXES("_ZdaPv"), SIZED("_ZdlPv"),        SIZED("_ZdaPv"),
};

/* libc's own versions of these call malloc. */
static const char *const conveniences[] = {"reallocarray", "strdup", "strndup", "realpath"};

_Static_assert(COUNT_OF(operators) + COUNT_OF(conveniences) <= MOST_SIDE_DOORS, "they need room");

size_t capture_side_doors(const struct objects *objects, struct redirect doors[MOST_SIDE_DOORS])
{
    const struct object *runtime = objects_definer(objects, NULL, "__cxa_throw");
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        doors[count++] = (struct redirect){operators[i], object_function(runtime, operators[i])};
    for (size_t i = 0; i < COUNT_OF(conveniences); i++)
        doors[count++] =
            (struct redirect){conveniences[i], object_function(objects->libc, conveniences[i])};
    return count;
}

enum { MAX_REDIRECTS = MOST_SIDE_DOORS + MALLOCX_FUNCTIONS };

struct plan {
    size_t count;
    struct redirect redirects[MAX_REDIRECTS];
    const void *old_targets[MAX_REDIRECTS];
};

static void plan_redirect(struct plan *plan, const struct object *library, struct redirect redirect)
{
    const void *old_target = object_function(library, redirect.name);
    if (old_target && redirect.target) {
        plan->old_targets[plan->count] = old_target;
        plan->redirects[plan->count++] = redirect;
    }
}

static void *planned_target(const void *context, const char *name, const void *bound)
{
    const struct plan *plan = context;
    for (size_t i = 0; i < plan->count; i++) {
        if (bound == plan->old_targets[i] && strcmp(name, plan->redirects[i].name) == 0)
            return plan->redirects[i].target;
    }
    return NULL;
}

/* An allocator library has ways in that do not pass through malloc: its operator new, reallocarray
 * and the like, which are handed back to the runtimes, and jemalloc's mallocx family. Exporting
 * those names instead would override them, or announce jemalloc, in every program. */
static void capture_allocator_library(const struct objects *objects, const struct object *library)
{
    struct plan plan = {0};
    struct redirect doors[MOST_SIDE_DOORS];
    for (size_t i = capture_side_doors(objects, doors); i-- > 0;)
        plan_redirect(&plan, library, doors[i]);
    for (size_t i = 0; i < MALLOCX_FUNCTIONS; i++)
        plan_redirect(&plan, library, mallocx_function(i));
    object_redefine(library, plan.redirects, plan.count);
    FOR_EACH (object, objects->all)
        object_rebind(object, planned_target, &plan);
}

void capture_heap_calls(const struct objects *objects)
{
    if (native_library(objects))
        capture_allocator_library(objects, native_library(objects));
    /* A library that wraps malloc finds glibc's in libc, and must go on doing so. */
    if (!allocator.is_library)
        capture_libc(objects);
}
