#include "tests/support/test.h"

#include <glob.h>
#include <sys/stat.h>

char *file_text(const char *path)
{
    char *text = NULL;
    GError *error = NULL;
    ck_assert_msg(g_file_get_contents(path, &text, NULL, &error), "%s", error->message);
    return keep(text);
}

void file_put(const char *path, const char *text)
{
    GError *error = NULL;
    g_mkdir_with_parents(keep(g_path_get_dirname(path)), ACCESSPERMS);
    ck_assert_msg(g_file_set_contents(path, text, -1, &error), "%s", error->message);
}

bool file_exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

char **files_matching(const char *pattern)
{
    static char *none[] = {NULL};
    glob_t found;
    return glob(pattern, 0, NULL, &found) == 0 ? keep(found.gl_pathv) : none;
}

size_t files_count(const char *pattern)
{
    return g_strv_length(files_matching(pattern));
}

char *file_matching(const char *pattern)
{
    char **paths = files_matching(pattern);
    ck_assert_msg(g_strv_length(paths) == 1, "%u files match %s", g_strv_length(paths), pattern);
    return paths[0];
}
