#include "interpose/stacks/modules.h"

#include "interpose/loader/objects.h"
#include "interpose/platform/environment.h"
#include "interpose/platform/link_maps.h"
#include "interpose/stacks/build_id.h"
#include "interpose/stacks/readable.h"
#include "stats/host/clock.h"
#include "stats/host/shared.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { MOST_COPIED_BYTES = 128 * KIB, MOST_COPIED_BYTES_IN_ALL = MIB };

static const struct link_map *last_permanent;
static const struct module *newest;
static uintptr_t loader_bias;
int64_t module_unloads;

uintptr_t modules_start(void)
{
    struct dl_find_object self;
    /* In a process that was running, only what precedes the loader is sure to have come with it. */
    if (is_attached() && _dl_find_object((void *)_r_debug.r_brk, &self) == 0)
        last_permanent = self.dlfo_link_map;
    else if (_dl_find_object(&last_permanent, &self) == 0)
        for (const struct link_map *map = self.dlfo_link_map; map; map = map->l_next)
            last_permanent = map;
    loader_bias = _r_debug.r_ldbase;
    return getauxval(AT_ENTRY);
}

static bool is_permanent(const struct link_map *wanted)
{
    const struct link_map *map = last_permanent;
    while (map && map != wanted)
        map = map->l_prev;
    return map != NULL;
}

/* A library loaded after a dlclose often gets the same address, and even the same link_map. */
static bool matches(const struct module *module, const struct dl_find_object *found)
{
    const struct link_map *map = found->dlfo_link_map;
    if (module->segments.bias != map->l_addr || module->unwind_table != found->dlfo_eh_frame)
        return false;
    if (module->permanent)
        return true;
    if ((uintptr_t)module->mark_at - (uintptr_t)found->dlfo_map_start < PAGE_BYTES)
        return memcmp(module->mark_at, module->mark, sizeof module->mark) == 0;
    return strcmp(module->loaded_as, map->l_name) == 0;
}

bool module_is_at(const struct module *module, uintptr_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return !module;
    return module && matches(module, &found);
}

static bool is_executable(const struct link_map *map)
{
    return map->l_name[0] == '\0';
}

static void find_headers(struct module *module, const struct dl_find_object *found)
{
    /* An executable may have gaps, and is then found one segment at a time. */
    if (is_executable(found->dlfo_link_map)) {
        module->segments.headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
        module->segments.header_count = getauxval(AT_PHNUM);
        return;
    }
    const Elf64_Ehdr *elf = found->dlfo_map_start;
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    /* patchelf moves the headers out of the first page, to an address equal to their offset. */
    uintptr_t headers = (uintptr_t)elf + elf->e_phoff;
    uintptr_t last = headers + elf->e_phnum * sizeof(Elf64_Phdr) - 1;
    if (last < (uintptr_t)found->dlfo_map_end && is_readable(headers) && is_readable(last)) {
        module->segments.headers = (const Elf64_Phdr *)headers;
        module->segments.header_count = elf->e_phnum;
    }
}

static struct range find_build_id(const struct module *module)
{
    struct range id = {0};
    for (size_t i = 0; i < module->segments.header_count && !id.start; i++) {
        const Elf64_Phdr *header = &module->segments.headers[i];
        struct range notes = segment_bytes(&module->segments, header);
        if (header->p_type == PT_NOTE &&
            notes.end <= readable_segment(&module->segments, notes.start).end)
            id = build_id_in(notes, header->p_align);
    }
    return id;
}

/* The kernel knows a mapping's file, and this way tells without a descriptor. Returns whether the
 * file has lost its name. `path` is "" if these pages are not one mapping. */
static bool ask_for_path(struct range pages, char link[MODULE_LINK_BYTES], char path[PATH_MAX])
{
    static const char mark[] = " (deleted)";
    struct writer out = writer_to_text(link, MODULE_LINK_BYTES);
    write_format(&out, "/proc/self/map_files/%lx-%lx", pages.start, pages.end);
    long length = larger(SYS(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1), 0);
    path[length] = '\0';
    char *end = path + larger(length - (long)strlen(mark), 0);
    if (strcmp(end, mark) != 0)
        return false;
    *end = '\0';
    return true;
}

bool module_is_nameless(const struct module *module, char link[MODULE_LINK_BYTES])
{
    char path[PATH_MAX];
    return ask_for_path(module->mapping, link, path);
}

/* The loader's name may be relative to a folder that the program has left, or be a descriptor's. */
static const char *path_of(struct module *module, const char *name, struct scratch *memory)
{
    static char path[PATH_MAX];
    bool is_lasting =
        name[0] == '/' && !starts_with(name, "/proc/") && !starts_with(name, "/dev/fd/");
    for (size_t i = 0; i < module->segments.header_count; i++) {
        if (module->segments.headers[i].p_type != PT_LOAD)
            continue;
        module->mapping = segment_pages(&module->segments, &module->segments.headers[i]);
        if (is_lasting)
            break;
        ask_for_path(module->mapping, (char[MODULE_LINK_BYTES]){0}, path);
        if (*path)
            return scratch_text(memory, path, sizeof path);
    }
    return scratch_text(memory, name[0] ? name : (const char *)getauxval(AT_EXECFN), PATH_MAX);
}

static struct range copy_of(struct range bytes, struct scratch *memory)
{
    size_t count = bytes.end - bytes.start;
    char *copy = scratch_take(memory, count, 1);
    return copy ? (struct range){(uintptr_t)copy,
                                 (uintptr_t)mempcpy(copy, (const void *)bytes.start, count)}
                : (struct range){0};
}

/* A plugin is often unloaded, and then rebuilt or removed, before any profile is written. */
static void find_exports(struct module *module, const struct link_map *map, struct scratch *memory)
{
    static size_t copied_bytes;
    struct object object = object_of(map);
    struct exports *exports = &module->exports;
    *exports = (struct exports){
        {(uintptr_t)object.symbols, (uintptr_t)(object.symbols + object_symbol_count(&object))},
        {(uintptr_t)object.names, (uintptr_t)object.names + object.name_bytes}};
    size_t bytes = exports->symbols.end - exports->symbols.start + object.name_bytes;
    if (module->permanent || !object.symbols || is_system_path(module->file.path) ||
        bytes > MOST_COPIED_BYTES || copied_bytes + bytes > MOST_COPIED_BYTES_IN_ALL)
        return;
    copied_bytes += bytes;
    *exports = (struct exports){copy_of(exports->symbols, memory), copy_of(exports->names, memory)};
    module->has_copied_exports = true;
}

static void identify(struct module *module, uintptr_t first_page, struct scratch *memory)
{
    struct range id = find_build_id(module);
    module->file.path = path_of(module, module->loaded_as, memory);
    char text[BUILD_ID_TEXT_BYTES];
    build_id_spell(id, text);
    module->file.build_id = scratch_text(memory, text, sizeof text);
    if (id.start && id.start - first_page <= PAGE_BYTES - sizeof module->mark) {
        module->mark_at = (const uint8_t *)id.start;
        memcpy(module->mark, module->mark_at, sizeof module->mark);
    }
    struct stat status = {0};
    if (!id.start && (SYS(newfstatat, AT_FDCWD, module->file.path, &status, 0) == 0 ||
                      SYS(newfstatat, AT_FDCWD, module->loaded_as, &status, 0) == 0)) {
        module->file.file_bytes = status.st_size;
        module->file.modified_unix_ns = timespec_ns(status.st_mtim);
    }
}

const struct module *module_at(uintptr_t address, struct scratch *memory)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return NULL;
    for (const struct module *known = newest; known; known = known->older)
        if (matches(known, &found))
            return known;

    struct module *module = scratch_take(memory, 1, sizeof *module);
    if (!module)
        return NULL;
    module->segments.bias = found.dlfo_link_map->l_addr;
    module->first_address = (uintptr_t)found.dlfo_map_start;
    module->unwind_table = found.dlfo_eh_frame;
    module->permanent = is_permanent(found.dlfo_link_map);
    module->loaded_as = scratch_text(memory, found.dlfo_link_map->l_name, PATH_MAX);
    module->older = newest;
    find_headers(module, &found);
    identify(module, (uintptr_t)found.dlfo_map_start, memory);
    find_exports(module, found.dlfo_link_map, memory);
    shared_write(&newest, module);
    return module;
}

bool module_is_loaded(const char *path)
{
    bool is_known = false;
    for (const struct module *module = shared_read(&newest); module; module = module->older) {
        if (strcmp(module->file.path, path) != 0)
            continue;
        if (module->permanent || module_is_at(module, module->first_address))
            return true;
        is_known = true;
    }
    return !is_known;
}

const struct module *module_of_row(const struct module_row *row)
{
    const struct module *module = shared_read(&newest);
    while (module && (strcmp(module->file.build_id, row->build_id) != 0 ||
                      strcmp(module->file.path, row->path) != 0 ||
                      module->file.modified_unix_ns != row->modified_unix_ns))
        module = module->older;
    return module;
}

bool module_is_loader(const struct module *module)
{
    return module && module->segments.bias == loader_bias;
}

void module_watch(const struct module *module, uintptr_t address)
{
    if (module && !module->permanent && !shared_read(&module->watched_at))
        shared_write(&((struct module *)module)->watched_at, address);
}

static void announce_unload(void (*notify)(void))
{
    shared_add(&module_unloads, 1);
    notify();
}

void modules_notice_unloads(void (*notify)(void))
{
    for (const struct module *module = shared_read(&newest); module; module = module->older) {
        uintptr_t address = shared_read(&module->watched_at);
        if (!address || is_in_loaded_object(address))
            continue;
        /* Before, for a thread that finds it unwatched and so goes on to load another. And after,
         * for one that has loaded it again and found it still watched. */
        announce_unload(notify);
        shared_write(&((struct module *)module)->watched_at, 0);
        announce_unload(notify);
    }
}
