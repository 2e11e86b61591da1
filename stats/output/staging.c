#include "stats/output/staging.h"

#include "stats/hash.h"
#include "stats/host/folder.h"
#include "stats/host/sys.h"
#include "stats/record/layout.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING_FOLDERS "/.staging"
#define INDEX_NAME ".index"

enum { PATIENCE_MS = 1000, QUICK_TRIES = 8, MOST_REMAKES = 3 };

uint64_t registry_device(void)
{
    struct stat status = {0};
    SYS(newfstatat, AT_FDCWD, SHARED_MEMORY, &status, 0);
    return status.st_dev;
}

/* `path` is that of the open folder `spare`, and becomes the staging folder's. */
static int open_folder(int spare, const struct run *run, enum staging_need need,
                       char path[SPARE_PATH_BYTES])
{
    if (spare < 0)
        return spare;
    char *end = path + strlen(path);
    struct writer rest = writer_to_text(end, SPARE_PATH_BYTES - strlen(path));
    write_format(&rest, STAGING_FOLDERS "/%d.%ld.%lx", run->leader.pid, run->number,
                 hash_text(run->output_folder, strlen(run->output_folder)));
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
    int folder = sys_open_at(spare, end + 1, flags, 0);
    if (folder != -ENOENT || need != STAGING_MAKE)
        return folder;
    if (SYS(mkdirat, spare, end + 1, S_IRWXU) == -ENOENT) {
        SYS(mkdirat, spare, &STAGING_FOLDERS[1], S_IRWXU);
        SYS(mkdirat, spare, end + 1, S_IRWXU);
    }
    return sys_open_at(spare, end + 1, flags, 0);
}

static int open_index(int folder, int flags)
{
    return sys_open_at(folder, INDEX_NAME, flags | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
}

static long set_lock(int fd, short type)
{
    struct flock whole = {.l_type = type};
    return SYS(fcntl, fd, F_SETLK, &whole);
}

static long take_lock(int fd)
{
    for (int tries = 0; tries < QUICK_TRIES + PATIENCE_MS; tries++) {
        long result = set_lock(fd, F_WRLCK);
        if (result != -EAGAIN && result != -EACCES)
            return result;
        if (tries < QUICK_TRIES)
            SYS(sched_yield);
        else
            sys_poll(NULL, 0, 1);
    }
    return -EAGAIN;
}

static bool read_index(int fd, struct run_index *index)
{
    bool whole = SYS(pread64, fd, index, sizeof *index, 0) == sizeof *index;
    index->run.output_folder[PATH_MAX - 1] = '\0';
    return whole && index->layout == RECORD_LAYOUT && index->index_bytes == sizeof *index;
}

static bool write_index(const struct staging *staging)
{
    return SYS(pwrite64, staging->index_fd, &staging->index, sizeof staging->index, 0) ==
           sizeof staging->index;
}

static bool start_index(struct staging *staging)
{
    staging->index = (struct run_index){.layout = RECORD_LAYOUT,
                                        .index_bytes = sizeof staging->index,
                                        .registry_device = registry_device(),
                                        .run = *staging->run};
    if (write_index(staging))
        return true;
    staging_remove(staging);
    return false;
}

static void open_in(struct staging *staging, int spare, enum staging_need need)
{
    staging->folder = open_folder(spare, staging->run, need, staging->path);
    if (staging->folder >= 0)
        staging->index_fd =
            open_index(staging->folder, O_RDWR | (need == STAGING_MAKE ? O_CREAT : 0));
}

/* -ESTALE: the folder was removed meanwhile. */
static int lock_index(struct staging *staging, enum staging_need need)
{
    struct stat status = {0};
    if (staging->index_fd < 0)
        return staging->folder >= 0 && staging->index_fd == -ENOENT ? -ESTALE : -ENOENT;
    long error = take_lock(staging->index_fd);
    if (error == -EAGAIN || SYS(fstat, staging->index_fd, &status) < 0)
        return -EAGAIN;
    /* Where locks are refused, no sweep could remove the folder later. */
    if (error && status.st_size == 0)
        staging_remove(staging);
    if (error)
        return (int)error;
    if (status.st_nlink == 0)
        return -ESTALE;
    bool is_ready = status.st_size == 0 ? need == STAGING_MAKE && start_index(staging)
                                        : read_index(staging->index_fd, &staging->index) &&
                                              run_equals(&staging->index.run, staging->run);
    return is_ready ? 0 : -EINVAL;
}

bool staging_lock(struct staging *staging, enum staging_need need)
{
    int error = -ESTALE;
    for (int tries = 0; error == -ESTALE && tries < MOST_REMAKES; tries++) {
        if (staging->index_fd < 0) {
            AUTO_CLOSED int spare =
                spare_open_own(staging->run, need == STAGING_MAKE, staging->path);
            open_in(staging, spare, need);
        }
        error = lock_index(staging, need);
        if (error)
            staging_close(staging);
    }
    return !error;
}

bool staging_lock_of(struct staging *staging, uid_t user)
{
    if (!spare_is_in_sight(staging->run))
        return false;
    AUTO_CLOSED int spare = spare_open(staging->run->spare_base, user, false, staging->path);
    open_in(staging, spare, STAGING_IF_THERE);
    return lock_index(staging, STAGING_IF_THERE) == 0;
}

void staging_unlock(struct staging *staging)
{
    write_index(staging);
    set_lock(staging->index_fd, F_UNLCK);
}

/* The only other hidden files are halves of profiles, from processes that were killed. */
static void remove_if_hidden(void *folder, const char *name)
{
    if (*name == '.')
        SYS(unlinkat, *(int *)folder, name, 0);
}

void staging_remove(struct staging *staging)
{
    folder_visit(staging->folder, remove_if_hidden, &staging->folder);
    SYS(unlinkat, AT_FDCWD, staging->path, AT_REMOVEDIR);
    staging_close(staging);
}

void staging_close(struct staging *staging)
{
    sys_close_if_open(&staging->index_fd);
    sys_close_if_open(&staging->folder);
    staging->index_fd = staging->folder = -1;
}

bool staging_read_run(struct run *run)
{
    char path[SPARE_PATH_BYTES];
    size_t bytes = offsetof(struct run, output_folder);
    for (int base = 0; base < SPARE_BASES; base++) {
        AUTO_CLOSED int spare = spare_open(base, (uid_t)SYS(geteuid), false, path);
        AUTO_CLOSED int folder = open_folder(spare, run, STAGING_IF_THERE, path);
        AUTO_CLOSED int fd = folder < 0 ? folder : open_index(folder, O_RDONLY);
        if (fd >= 0)
            return SYS(pread64, fd, run, bytes, offsetof(struct run_index, run)) == (long)bytes;
    }
    return false;
}

struct visitor {
    int folders;
    void (*visit)(void *context, const struct run_index *index, const char *path);
    void *context;
    char path[SPARE_PATH_BYTES];
    size_t length; /* of the part that all the paths share */
};

static bool peek(int folders, const char *name, struct run_index *index)
{
    AUTO_CLOSED int folder = sys_open_at(folders, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
    AUTO_CLOSED int fd = folder < 0 ? folder : open_index(folder, O_RDONLY);
    return fd >= 0 && read_index(fd, index);
}

static void visit_name(void *context, const char *name)
{
    struct visitor *visitor = context;
    struct run_index index;
    if (!peek(visitor->folders, name, &index))
        return;
    struct writer rest =
        writer_to_text(visitor->path + visitor->length, SPARE_PATH_BYTES - visitor->length);
    write_format(&rest, STAGING_FOLDERS "/%s", name);
    visitor->visit(visitor->context, &index, visitor->path);
}

void staging_visit(int base, uid_t user,
                   void (*visit)(void *context, const struct run_index *index, const char *path),
                   void *context)
{
    struct visitor visitor = {.visit = visit, .context = context};
    AUTO_CLOSED int spare = spare_open(base, user, false, visitor.path);
    AUTO_CLOSED int folders =
        spare < 0 ? spare : sys_open_at(spare, &STAGING_FOLDERS[1], O_PATH | O_NOFOLLOW, 0);
    visitor.folders = folders;
    visitor.length = strlen(visitor.path);
    if (folders >= 0)
        folder_visit(folders, visit_name, &visitor);
}
