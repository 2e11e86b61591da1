#include "interpose/attach/hooks.h"

#include "interpose/attach/entries.h"
#include "interpose/heap/capture.h"
#include "interpose/heap/native.h"

#include <string.h>

typedef void any_function(void);

static const struct entry {
    const char *name;
    any_function *gated;
    size_t offset; /* in `originals` */
} entries[] = {
#define ENTRY(name) {#name, (any_function *)gated_##name, offsetof(struct originals, name)},
    HEAP_ENTRIES(ENTRY) SYSTEM_ENTRIES(ENTRY) // clang-format off
    {"mmap64", (any_function *)gated_mmap, offsetof(struct originals, mmap)},
}; // clang-format on

enum { MOST_HOOKS = COUNT_OF(entries) + MOST_SIDE_DOORS };

struct hook {
    const char *name;
    uintptr_t definer_bias;
    void *from;
    void *to;
};

struct hooks {
    size_t count;
    struct hook rows[MOST_HOOKS];
};

KEPT static struct hooks installed;

static void *replacement_of(const void *context, const char *name, const void *bound)
{
    const struct hooks *hooks = context;
    /* By address, which covers aliases. But __mmap and its kin are for an old libpthread's stacks.
     */
    if (strncmp(name, "__m", 3) == 0)
        return NULL;
    FOR_EACH (hook, *hooks)
        if (hook->from == bound)
            return hook->to;
    return NULL;
}

/* A library's calls to its own functions by other names are its own affair: tcmalloc's
 * posix_memalign calls tc_memalign, and our memalign calls that posix_memalign. */
static void *replacement_in_definer(const void *context, const char *name, const void *bound)
{
    const struct hooks *hooks = context;
    FOR_EACH (hook, *hooks)
        if (hook->from == bound && strcmp(name, hook->name) == 0)
            return hook->to;
    return NULL;
}

static void apply(const struct objects *objects, const struct hooks *hooks)
{
    FOR_EACH (object, objects->all) {
        struct redirect redirects[MOST_HOOKS];
        size_t count = 0;
        FOR_EACH (hook, *hooks)
            if (hook->definer_bias == object->bias)
                redirects[count++] = (struct redirect){hook->name, hook->to};
        if (count > 0)
            object_redefine(object, redirects, count);
    }
    FOR_EACH (object, objects->all) {
        if (object->bias == _r_debug.r_ldbase)
            loader_rebind(object, replacement_of, hooks);
        if (object != objects->shim)
            object_rebind(
                object, object == native_library(objects) ? replacement_in_definer : replacement_of,
                hooks);
    }
}

static void add(const struct object *definer, struct redirect redirect)
{
    void *original = object_function(definer, redirect.name);
    if (!original || !redirect.target || original == redirect.target)
        return;
    installed.rows[installed.count] =
        (struct hook){redirect.name, definer->bias, original, redirect.target};
    shared_write(&installed.count, installed.count + 1);
}

void hooks_install(const struct objects *objects)
{
    const struct object *library = native_library(objects);
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        /* A wrapper may define only some. What follows libc may be a plugin's, or ours. */
        const struct object *definer = objects_next_definer(objects, entry->name);
        void *original = object_function(definer, entry->name);
        if (!original || definer > objects->libc)
            continue;
        memcpy((char *)&originals + entry->offset, &original, sizeof original);
        add(definer, (struct redirect){entry->name, (void *)(uintptr_t)entry->gated});
    }
    struct redirect doors[MOST_SIDE_DOORS];
    for (size_t i = library ? capture_side_doors(objects, doors) : 0; i-- > 0;)
        add(library, doors[i]);
    apply(objects, &installed);
}

/* An allocator library was asked for at least 16 bytes, and may trust the size that a free gives.
 * So such frees go on through functions that drop it. */
static bool must_stay(const struct objects *objects, const struct hook *hook)
{
    return hook->definer_bias != objects->libc->bias &&
           (strstr(hook->name, "_sized") || strstr(hook->name, "Pvm") ||
            strcmp(hook->name, "sdallocx") == 0);
}

void hooks_remove(const struct objects *objects)
{
    struct hooks undone = {0};
    FOR_EACH (hook, installed)
        if (!must_stay(objects, hook))
            undone.rows[undone.count++] =
                (struct hook){hook->name, hook->definer_bias, hook->to, hook->from};
    if (undone.count > 0)
        apply(objects, &undone);
    installed.count = 0;
}
