#include "report/analysis/symbols/advice.h"

#include "report/analysis/symbols/debug_files.h"
#include "report/analysis/symbols/debuginfod.h"
#include "report/arrays.h"
#include "stats/strings.h"

#define DPKG_LISTS "/var/lib/dpkg/info"

struct file_list {
    char *name;
    char *paths; /* NULL until it is read */
    int64_t likeness;
};

static int64_t common_start(const char *text, const char *other)
{
    int64_t length = 0;
    while (text[length] && text[length] == g_ascii_tolower(other[length]))
        length++;
    return length;
}

static const char *outside_usr(const char *path)
{
    return path + (starts_with(path, "/usr/") ? strlen("/usr") : 0);
}

/* A package may list /usr/lib as /lib, which is the same folder. */
static bool lists_path(struct file_list *list, const char *path)
{
    if (!list->paths) {
        g_autofree char *list_path = g_build_filename(DPKG_LISTS, list->name, NULL);
        if (!g_file_get_contents(list_path, &list->paths, NULL, NULL))
            return false;
    }
    const char *paths = list->paths;
    g_autofree char *ending = g_strconcat(base_name(path), "\n", NULL);
    for (const char *at = paths; (at = strstr(at, ending)); at += strlen(ending)) {
        const char *newline = memrchr(paths, '\n', (size_t)(at - paths));
        const char *line = outside_usr(newline ? newline + 1 : paths);
        if (starts_with(line, outside_usr(path)) && line[strlen(outside_usr(path))] == '\n')
            return true;
    }
    return false;
}

static GArray *read_file_lists(void)
{
    GArray *lists = g_array_new(false, false, sizeof(struct file_list));
    g_autoptr(GDir) folder = g_dir_open(DPKG_LISTS, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".list"))
            g_array_append_val(lists, ((struct file_list){.name = g_strdup(name)}));
    return lists;
}

/* dpkg -S reads every list. A package is mostly named like its files. */
static char *debian_package_of(const char *path)
{
    static GArray *lists;
    lists = lists ? lists : read_file_lists();
    FOR_EACH_ITEM (struct file_list, list, lists)
        list->likeness = common_start(list->name, base_name(path));
    SORT_ITEMS(lists, struct file_list, likeness, LARGEST_FIRST);
    FOR_EACH_ITEM (struct file_list, list, lists)
        if (lists_path(list, path))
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
