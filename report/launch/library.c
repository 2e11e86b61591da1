#include "report/launch/library.h"

#include <unistd.h>

char *library_find(const char *name, GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", error);
    if (!command)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(command);
    static const char *const places[] = {".", "../lib"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        g_autofree char *place = g_build_filename(places[i], name, NULL);
        g_autofree char *path = g_canonicalize_filename(place, folder);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    fail(error, "cannot find %s in %s or in ../lib from there", name, folder);
    return NULL;
}
