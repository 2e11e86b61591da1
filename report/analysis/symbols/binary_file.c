#include "report/analysis/symbols/binary_file.h"

#include "report/analysis/symbols/debug_files.h"
#include "report/analysis/symbols/debuginfod.h"
#include "report/analysis/symbols/lost_file.h"
#include "stats/host/clock.h"
#include "stats/strings.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_the_one_that_ran(const struct elf_file *file, int fd, const struct module_row *row)
{
    struct stat status;
    if (*row->build_id)
        return elf_file_has_build_id(file, row->build_id);
    return fstat(fd, &status) == 0 && status.st_size == row->file_bytes &&
           timespec_ns(status.st_mtim) == row->modified_unix_ns;
}

/* Takes `fd`, which may be negative. */
static void try_open_file(struct binary_file *found, int fd, const char *path,
                          const struct module_row *row)
{
    g_autoptr(ElfFile) file = fd >= 0 ? elf_file_read(fd, path) : NULL;
    if (file && is_the_one_that_ran(file, fd, row)) {
        found->file = g_steal_pointer(&file);
        found->fd = fd;
    } else if (fd >= 0) {
        close(fd);
    }
}

/* Frees `path`, which may be NULL. */
static void try_path(struct binary_file *found, char *path, const struct module_row *row)
{
    if (path && !found->file)
        try_open_file(found, open_regular(path), path, row);
    g_free(path);
}

/* A process keeps the files that an upgrade has replaced, and may have a memfd open still. */
static void try_process(struct binary_file *found, pid_t pid, const struct module_row *row)
{
    try_path(found, g_strdup_printf("/proc/%d/exe", pid), row);
    g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", pid);
    g_autofree char *wanted = g_strconcat(found->path, " (deleted)", NULL);
    g_autoptr(GDir) folder = g_dir_open(descriptors, 0, NULL);
    for (const char *name; folder && !found->file && (name = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(descriptors, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (g_strcmp0(target, wanted) == 0)
            try_path(found, g_steal_pointer(&link), row);
    }
}

static char *try_own_path(struct binary_file *found, const struct module_row *row)
{
    if (g_str_has_prefix(found->path, "/memfd:"))
        return g_strdup("was loaded from memory");
    int fd = open_regular(found->path);
    if (fd < 0)
        return errno == 0 ? g_strdup("is not a file")
                          : g_strdup_printf("cannot be read (%s)", g_strerror(errno));
    try_open_file(found, fd, found->path, row);
    return found->file ? NULL : g_strdup("was rebuilt or replaced after the run");
}

/* JSON holds a byte that is not UTF-8 as the text \xNN. */
static char *path_on_disk(const char *saved)
{
    if (g_file_test(saved, G_FILE_TEST_EXISTS))
        return g_strdup(saved);
    GString *path = g_string_new("");
    while (*saved) {
        if (g_str_has_prefix(saved, "\\x") && g_ascii_isxdigit(saved[2]) &&
            g_ascii_isxdigit(saved[3])) {
            g_string_append_c(
                path, (char)(16 * g_ascii_xdigit_value(saved[2]) + g_ascii_xdigit_value(saved[3])));
            saved += strlen("\\xNN");
        } else {
            g_string_append_c(path, *saved++);
        }
    }
    return g_string_free(path, false);
}

struct binary_file binary_file_find(const struct module_row *module, pid_t pid,
                                    char *const *folders)
{
    struct binary_file found = {.fd = -1, .path = path_on_disk(module->path)};
    found.fault = try_own_path(&found, module);
    if (found.file || !g_path_is_absolute(found.path))
        return found;
    /* A container's files are there while it runs, or where the user has unpacked its image. */
    for (char *const *folder = folders; *folder; folder++) {
        try_path(&found, g_build_filename(*folder, found.path, NULL), module);
        try_path(&found, g_build_filename(*folder, base_name(found.path), NULL), module);
    }
    if (pid)
        try_process(&found, pid, module);
    /* A debug file holds the symbols too. */
    if (!found.file && (found.file = debug_file_by_build_id(folders, module->build_id)))
        found.fd = open_regular(found.file->path);
    if (!found.file)
        try_path(&found, debuginfod_fetch(SERVED_BINARY, module->build_id), module);
    if (!found.file && pid)
        try_open_file(&found, lost_library_open(pid, module->build_id), found.path, module);
    return found;
}
