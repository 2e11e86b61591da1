#include "report/launch/library.h"

#include <errno.h>
#include <unistd.h>

#define LIBRARY_NAME "libheaptally.so"
/* The loader splits LD_PRELOAD at the first two, expands the third, and has no way to quote any. */
#define SEPARATORS " :"
#define UNSAFE_CHARACTERS SEPARATORS "$"

static char *find_library(GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", error);
    if (!command)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(command);
    static const char *const places[] = {LIBRARY_NAME, "../lib/" LIBRARY_NAME};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    fail(error, "cannot find " LIBRARY_NAME " in %s or in ../lib from there", folder);
    return NULL;
}

/* A link in the user's cache, which outlasts this run as a daemon may. */
static char *plain_alias(const char *library, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, library, -1);
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "heaptally", digest, NULL);
    g_autofree char *alias = g_build_filename(folder, LIBRARY_NAME, NULL);
    if (!strpbrk(alias, UNSAFE_CHARACTERS) && g_mkdir_with_parents(folder, 0700) == 0 &&
        (symlink(library, alias) == 0 || errno == EEXIST))
        return g_steal_pointer(&alias);
    fail(error,
         "LD_PRELOAD cannot name %s, for the space, colon or $ in it; move it, or set "
         "XDG_CACHE_HOME to a writable folder without one",
         library);
    return NULL;
}

char *preload_list(GError **error)
{
    g_autofree char *library = find_library(error);
    if (!library)
        return NULL;
    g_autofree char *name =
        strpbrk(library, UNSAFE_CHARACTERS) ? plain_alias(library, error) : g_strdup(library);
    if (!name)
        return NULL;
    GString *list = g_string_new(name);
    const char *existing = g_getenv("LD_PRELOAD");
    g_auto(GStrv) others = g_strsplit_set(existing ? existing : "", SEPARATORS, 0);
    /* A second copy of the shim would count every block again. */
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_suffix(*other, LIBRARY_NAME))
            g_string_append_printf(list, ":%s", *other);
    return g_string_free(list, FALSE);
}
