#include "report/input/shared_memory.h"

#include "report/arrays.h"
#include "report/same_file.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/record/registry.h"

#include <errno.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <unistd.h>

#define HELD_PREFIX "/proc/self/fd/"

enum { MOST_HELD = 256 }; /* descriptors must be left for other work */

static GPtrArray *held; /* interned paths, since a found_record may outlast its folder */

static bool is_at(int fd, const char *path)
{
    struct stat opened;
    return fstat(fd, &opened) == 0 && leads_to_file(path, &opened);
}

static const char *hold(int folder)
{
    if (folder < 0)
        return NULL;
    if (is_at(folder, SHARED_MEMORY))
        return SHARED_MEMORY;
    held = held ? held : g_ptr_array_new();
    FOR_EACH_POINTER (char, path, held)
        if (is_at(folder, path))
            return path;
    int copy = held->len < MOST_HELD ? fcntl(folder, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return NULL;
    g_autofree char *path = g_strdup_printf(HELD_PREFIX "%d", copy);
    g_ptr_array_add(held, (void *)g_intern_string(path));
    return g_intern_string(path);
}

void shared_memory_release(const char *path)
{
    const char *digits = path + strlen(HELD_PREFIX);
    if (g_ptr_array_remove_fast(held, (void *)path))
        close((int)digits_read(&digits));
}

const char *shared_memory_at(const char *folder)
{
    AUTO_CLOSED int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return hold(fd);
}

static int open_without_links(int root, const char *folder)
{
    g_auto(GStrv) names = g_strsplit(folder, "/", 0);
    int fd = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (char **name = names; *name && fd >= 0; name++) {
        AUTO_CLOSED int above = fd;
        fd = strcmp(*name, "..") == 0 ? -1
                                      : openat(above, **name ? *name : ".",
                                               O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return fd;
}

/* A link in a container must not lead out of it. */
static int open_within(int root, const char *folder)
{
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)SYS(openat2, root, folder, &how, sizeof how);
    /* Linux before 5.6 lacks the call, and containers of that time forbid it. */
    return fd == -ENOSYS || fd == -EPERM ? open_without_links(root, folder) : fd;
}

const char *shared_memory_of(pid_t pid)
{
    AUTO_CLOSED int root = procfs_open(pid, "root");
    AUTO_CLOSED int folder = root < 0 ? root : open_within(root, SHARED_MEMORY);
    return hold(folder);
}

bool shared_memory_is_own(const char *path)
{
    return strcmp(path, SHARED_MEMORY) == 0;
}

bool process_shares_folder(pid_t pid, const char *folder, bool unknown)
{
    AUTO_CLOSED int root = procfs_open(pid, "root");
    AUTO_CLOSED int top = root < 0 ? root : open_within(root, "/");
    if (top < 0)
        return unknown;
    g_autofree char *existing = g_strdup(folder);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS)) {
        g_autofree char *longer = existing;
        existing = g_path_get_dirname(longer);
    }
    AUTO_CLOSED int theirs = open_within(root, existing);
    return is_at(theirs, existing);
}
