#include "report/analysis/symbols/advice.h"

#include "report/analysis/symbols/debug_files.h"
#include "report/analysis/symbols/debuginfod.h"
#include "report/arrays.h"
#include "stats/strings.h"

#define DPKG_LISTS "/var/lib/dpkg/info"

struct file_list {
    char *name;
    int64_t likeness;
};

static int64_t common_start(const char *text, const char *other)
{
    int64_t length = 0;
    while (text[length] && text[length] == g_ascii_tolower(other[length]))
        length++;
    return length;
}

/* A package may list /usr/lib as /lib, which is the same folder. */
static bool lists_path(const char *list, const char *path)
{
    g_autofree char *list_path = g_build_filename(DPKG_LISTS, list, NULL);
    g_autofree char *paths = NULL;
    g_autofree char *line =
        g_strconcat("\n/usr", path + (starts_with(path, "/usr/") ? strlen("/usr") : 0), "\n", NULL);
    if (!g_file_get_contents(list_path, &paths, NULL, NULL))
        return false;
    if (strstr(paths, line))
        return true;
    line[strlen("/usr")] = '\n';
    return strstr(paths, line + strlen("/usr"));
}

/* dpkg -S reads every list, which takes a second. A package is mostly named like its files. */
static char *debian_package_of(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(DPKG_LISTS, 0, NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(16 * KIB);
    g_autoptr(GArray) lists = g_array_new(false, false, sizeof(struct file_list));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(name, ".list"))
            continue;
        struct file_list list = {g_string_chunk_insert(names, name),
                                 common_start(name, base_name(path))};
        g_array_append_val(lists, list);
    }
    SORT_ITEMS(lists, struct file_list, likeness, LARGEST_FIRST);
    FOR_EACH_ITEM (const struct file_list, list, lists)
        if (lists_path(list->name, path))
            return g_strndup(list->name,
                             MIN(strcspn(list->name, ":"), strlen(list->name) - strlen(".list")));
    return NULL;
}

char *advice_for_unnamed(const struct elf_file *file, const char *path)
{
    const char *cause =
        elf_file_has_section(file, ".symtab") ? "lacks some symbols" : "is stripped";
    g_autofree char *real = real_path_of(path);
    if (!is_system_path(real))
        return g_strdup_printf("%s; build it with -g and do not strip it, or add its debug file's "
                               "folder to HEAPTALLY_DEBUG_PATH",
                               cause);
    g_autofree char *package = debian_package_of(real);
    const char *other_way = debuginfod_advice();
    return g_strdup_printf("%s; install %s%s%s%s", cause,
                           package ? package : "its package's debug information",
                           !package                        ? ""
                           : g_str_equal(package, "libc6") ? "-dbg"
                                                           : "-dbgsym",
                           other_way ? ", or " : "", other_way ? other_way : "");
}
