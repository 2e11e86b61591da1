#include "report/analysis/symbols/debug_files.h"

#include "report/analysis/symbols/cursor.h"
#include "report/analysis/symbols/debuginfod.h"
#include "report/arrays.h"
#include "stats/strings.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

/* What tells the right file. */
struct proof {
    const char *build_id;  /* if it is not "" */
    struct bytes checksum; /* else this in its .debug_sup, if there is any */
    uint32_t crc;          /* else this */
};

GStrv debug_folders_new(pid_t pid)
{
    GPtrArray *folders = g_ptr_array_new();
    if (pid)
        g_ptr_array_add(folders, g_strdup_printf("/proc/%d/root", pid));
    const char *list = g_getenv("HEAPTALLY_DEBUG_PATH");
    g_auto(GStrv) listed = g_strsplit(list ? list : "", ":", 0);
    for (char **folder = listed; *folder; folder++)
        if (**folder)
            g_ptr_array_add(folders, g_canonicalize_filename(*folder, NULL));
    g_ptr_array_add(folders, NULL);
    return (GStrv)g_ptr_array_free(folders, false);
}

char *real_path_of(const char *path)
{
    /* That would lead out of a container. */
    char *real = starts_with(path, "/proc/") ? NULL : realpath(path, NULL);
    return real ? real : g_strdup(path);
}

static bool is_proven(struct elf_file *file, const struct proof *proof)
{
    if (*proof->build_id)
        return elf_file_has_build_id(file, proof->build_id);
    if (proof->checksum.count > 0) {
        struct bytes own = elf_file_section(file, ".debug_sup");
        return own.count > 0 &&
               memmem(own.start, own.count, proof->checksum.start, proof->checksum.count);
    }
    size_t count = 0;
    const char *bytes = elf_rawfile(file->elf, &count);
    return crc32_z(0, (const Bytef *)bytes, count) == proof->crc;
}

static struct elf_file *open_proven(const char *path, const struct proof *proof)
{
    g_autoptr(ElfFile) file = path ? elf_file_open(path) : NULL;
    bool is_useful =
        file && (elf_file_has_section(file, ".debug_info") ||
                 elf_file_has_section(file, ".debug_str") || elf_file_has_section(file, ".symtab"));
    return is_useful && is_proven(file, proof) ? g_steal_pointer(&file) : NULL;
}

#define ADD_PATH(paths, ...) g_ptr_array_add(paths, g_build_filename(__VA_ARGS__, NULL))

static void add_under_folders(GPtrArray *paths, char *const *folders, const char *path)
{
    ADD_PATH(paths, SYSTEM_FOLDER, path);
    for (; *folders; folders++) {
        ADD_PATH(paths, *folders, path);
        ADD_PATH(paths, *folders, SYSTEM_FOLDER, path);
    }
}

/* Tries the place of the build id, then `paths`, which it frees, and then the servers. */
static struct elf_file *search(char *const *folders, GPtrArray *paths, const struct proof *proof)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    if (strlen(proof->build_id) > 2) {
        g_autofree char *path =
            g_strdup_printf(".build-id/%.2s/%s.debug", proof->build_id, proof->build_id + 2);
        add_under_folders(all, folders, path);
    }
    FOR_EACH_POINTER (char, path, paths)
        g_ptr_array_add(all, path);
    g_ptr_array_unref(paths);
    FOR_EACH_POINTER (const char, path, all) {
        struct elf_file *file = open_proven(path, proof);
        if (file)
            return file;
    }
    g_autofree char *fetched = debuginfod_fetch(SERVED_DEBUG_FILE, proof->build_id);
    return open_proven(fetched, proof);
}

struct elf_file *debug_file_by_build_id(char *const *folders, const char *build_id)
{
    return search(folders, g_ptr_array_new(), &(struct proof){.build_id = build_id});
}

static void add_beside(GPtrArray *paths, char *const *folders, const char *binary, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(binary);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (strcmp(path, binary) != 0)
        ADD_PATH(paths, path);
    ADD_PATH(paths, folder, ".debug", name);
    /* In a folder of debug files it may lie under any tail of the binary's path. */
    for (const char *tail = path; (tail = strchr(tail, '/')); tail++)
        add_under_folders(paths, folders, tail);
}

struct elf_file *debug_file_of(char *const *folders, const struct elf_file *binary,
                               const char *path, const char *build_id)
{
    struct proof proof = {.build_id = build_id};
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &proof.crc);
    g_autofree char *usual = g_strconcat(base_name(path), ".debug", NULL);
    g_autofree char *real = real_path_of(binary->path);
    GPtrArray *paths = g_ptr_array_new();
    if (link || *build_id) {
        add_beside(paths, folders, path, link ? link : usual);
        if (strcmp(real, path) != 0)
            add_beside(paths, folders, real, link ? link : usual);
    }
    return search(folders, paths, &proof);
}

static const char *take_text(struct bytes *rest)
{
    const uint8_t *end = rest->count > 0 ? memchr(rest->start, '\0', rest->count) : NULL;
    return end ? (const char *)take_bytes(rest, (size_t)(end - rest->start) + 1).start : NULL;
}

struct elf_file *shared_debug_file_of(char *const *folders, struct elf_file *file,
                                      const char **name)
{
    struct bytes link = elf_file_section(file, ".gnu_debugaltlink");
    *name = take_text(&link);
    g_autofree char *build_id = hex_of(link.start, *name ? link.count : 0);
    struct proof proof = {.build_id = build_id};
    if (!*name) {
        link = elf_file_section(file, ".debug_sup");
        take_bytes(&link, 3); /* its version, and whether this is the shared file */
        *name = take_text(&link);
        proof.checksum = take_bytes(&link, take_leb128(&link, false));
    }
    if (!*name)
        return NULL;
    g_autofree char *real = real_path_of(file->path);
    g_autofree char *folder = g_path_get_dirname(real);
    GPtrArray *paths = g_ptr_array_new();
    ADD_PATH(paths, g_path_is_absolute(*name) ? "/" : folder, *name);
    add_under_folders(paths, folders,
                      *name + (starts_with(*name, SYSTEM_FOLDER) ? strlen(SYSTEM_FOLDER) : 0));
    add_beside(paths, folders, real, base_name(*name));
    return search(folders, paths, &proof);
}
