#include "report/input/staged.h"

#include "stats/output/publish.h"

#include <unistd.h>

void staged_publish_abandoned(void)
{
    for (int base = 0; base < SPARE_BASES; base++)
        runs_publish_abandoned(base);
}

/* Without links, whether or not its last part exists. */
static char *true_path(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_autofree char *name = g_path_get_basename(absolute);
    char resolved[PATH_MAX];
    return g_build_filename(realpath(parent, resolved) ? resolved : parent, name, NULL);
}

struct search {
    const char *folder;
    GStrvBuilder *found;
};

static void add_if_for_folder(void *context, const struct run_index *index, const char *path)
{
    const struct search *search = context;
    g_autofree char *folder = true_path(index->run.output_folder);
    if (strcmp(folder, search->folder) == 0)
        g_strv_builder_add(search->found, path);
}

GStrv staging_folders_for(const char *folder)
{
    g_autofree char *wanted = true_path(folder);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (int base = 0; base < SPARE_BASES; base++)
        staging_visit(base, geteuid(), add_if_for_folder, &(struct search){wanted, found});
    return g_strv_builder_end(found);
}

char *staged_file_for(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) places = staging_folders_for(folder);
    for (char **place = places; *place; place++) {
        g_autofree char *file = g_build_filename(*place, name, NULL);
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&file);
    }
    return NULL;
}
