#include "interpose/loader/namespaces.h"

#include "interpose/platform/link_maps.h"

/* Older headers lack it. */
struct chained_debug {
    struct r_debug debug;
    const struct chained_debug *next; /* from version 2 */
};

/* The program may have a copy of _r_debug, which stops short and does not change. */
static const struct chained_debug *first_debug;
static LIST(const uintptr_t) loader_state;

static void find_loader(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map->l_addr != _r_debug.r_ldbase)
            continue;
        struct object loader = object_of(map);
        const Elf64_Sym *state = object_symbol(&loader, "_rtld_global");
        loader_state.rows = object_variable(&loader, "_rtld_global");
        loader_state.count = state ? state->st_size / sizeof(uintptr_t) : 0;
        first_debug = object_variable(&loader, "_r_debug");
    }
}

/* Before glibc 2.35 nothing links them, but they lie among the loader's variables. */
static const struct r_debug *unchained_being_loaded(void)
{
    FOR_EACH (word, loader_state) {
        const struct r_debug *debug =
            (const void *)((const char *)word - offsetof(struct r_debug, r_brk));
        if (*word == first_debug->debug.r_brk && debug->r_state == RT_ADD)
            return debug;
    }
    return NULL;
}

static const struct r_debug *debug_being_loaded(size_t *number)
{
    if (!first_debug)
        find_loader();
    if (!first_debug || first_debug->debug.r_state == RT_ADD)
        return NULL;
    if (link_maps_are_needed())
        return unchained_being_loaded();
    for (const struct chained_debug *at = first_debug;
         first_debug->debug.r_version >= 2 && (at = at->next) && ++*number < MAX_NAMESPACES;)
        if (at->debug.r_state == RT_ADD)
            return &at->debug;
    return NULL;
}

bool namespace_being_loaded(struct other_namespace *found)
{
    *found = (struct other_namespace){0};
    const struct r_debug *debug = debug_being_loaded(&found->number);
    for (const struct link_map *map = debug ? debug->r_map : NULL; map; map = map->l_next) {
        found->libc = object_of(map);
        /* Only libc has this array of pointers, and nothing but relocation changes it. */
        const uintptr_t *texts = object_variable(&found->libc, "h_errlist");
        if (texts) {
            object_find_segments(&found->libc);
            found->is_bound = *texts >= map->l_addr;
            return true;
        }
        found->has_own_malloc |= object_symbol(&found->libc, "malloc") != NULL;
    }
    return false;
}

bool namespace_redirects(const struct other_namespace *space, const char *name)
{
    return !object_holds(&space->libc, object_function(&space->libc, name));
}

/* The program may have a copy of this one too. */
void namespaces_expect_threads(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct object object = object_of(map);
        char *flag = (char *)object_variable(&object, "__libc_single_threaded");
        if (flag)
            *flag = false;
    }
}
