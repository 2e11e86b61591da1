/* The program's loaded objects, and their dynamic symbols.
 *
 * dlsym will not do: it clears dlerror, allocates when it fails, and may itself be wrapped. This is
 * for when no object can come or go: at start-up, or under the loader's lock.
 */
#pragma once

#include "interpose/platform/range.h"

#include <link.h>

struct object {
    const char *path; /* "" for the executable */
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    Elf64_Sym *symbols;
    const char *names;
    size_t name_bytes;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
    const Elf64_Half *versions;
    LIST(const Elf64_Rela) relocations[2]; /* of data, and of calls */
};

struct objects {
    LIST(struct object) all;
    const struct object *shim;
    const struct object *libc;
    const struct object *libpthread; /* libc, from glibc 2.34 on */
};

size_t objects_count(void);

/* Lists them in `room`, which holds that many. False without glibc. */
bool objects_list(struct objects *objects, struct object *room);

/* With no segments. It may be called at any time, for an object that stays loaded meanwhile. */
struct object object_of(const struct link_map *map);

/* For a library whose headers lie at its load address, as libc's do. */
void object_find_segments(struct object *object);

size_t object_symbol_count(const struct object *object);

bool object_holds(const struct object *object, const void *address);

/* From the start of its first segment to the end of its last. */
struct range object_extent(const struct object *object);

/* Its variables that do not start as zero. */
struct range object_data(const struct object *object);

/* The object's own definition of `name`, in its default version, or NULL. */
Elf64_Sym *object_symbol(const struct object *object, const char *name);

/* The address of that function, or NULL. */
void *object_function(const struct object *object, const char *name);

/* The address of that variable, or NULL. */
const void *object_variable(const struct object *object, const char *name);

/* The address of another version of it, or NULL. */
void *object_old_function(const struct object *object, const char *name);

/* The first object that defines `name`, after `previous` unless that is NULL. */
const struct object *objects_definer(const struct objects *objects, const struct object *previous,
                                     const char *name);

/* The object whose definition the program would use without us, or NULL. */
const struct object *objects_next_definer(const struct objects *objects, const char *name);

/* The address of the first definition of `name` in a struct objects, or NULL. */
const void *objects_variable(const void *objects, const char *name);

/* The size of the object's thread-local storage. */
size_t object_storage_bytes(const struct object *object);

struct redirect {
    const char *name;
    void *target;
};

/* Makes the object's definitions of these names lead elsewhere, for every later binding. */
void object_redefine(const struct object *object, const struct redirect *redirects, size_t count);

/* Changes where the object's own calls lead. `choose` gives a new target for a name, or NULL. */
void object_rebind(const struct object *object,
                   void *(*choose)(const void *context, const char *name, const void *bound),
                   const void *context);

/* The same for the pointers by which the loader calls malloc and free, which no relocation names.
 */
void loader_rebind(const struct object *loader,
                   void *(*choose)(const void *context, const char *name, const void *bound),
                   const void *context);
