#include "stats/text/save.h"

#include "stats/host/sys.h"
#include "stats/text/profile_json.h"
#include "stats/text/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    BUFFER_BYTES = 64 * KIB,
    NAME_BYTES = 128,
    LONGEST_STEM = 64,
    MAX_NAMESAKES = 100000,
    MOST_GAPS = 8, /* missing names to look past: removed, or saved elsewhere */
};

/* Other characters trouble shells and terminals, and a leading dot or dash hides the file or makes
 * it an option. */
static void write_file_stem(struct writer *out, const char *program)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-";
    program = program && *program ? program : "process";
    for (size_t i = 0; program[i] && i < LONGEST_STEM; i++) {
        bool fits = strchr(plain, program[i]) && (i > 0 || !strchr(".-", program[i]));
        write_bytes(out, fits ? &program[i] : "_", 1);
    }
}

void write_folder_name(struct writer *out, const char *program, int64_t pid)
{
    write_text(out, "heaptally.");
    write_file_stem(out, program);
    write_format(out, ".%ld", pid);
}

/* The second process to want a name becomes NAME-2.PID.json. */
static void name_profile(char name[NAME_BYTES], const struct process *process, int namesake)
{
    struct writer out = writer_to_text(name, NAME_BYTES);
    write_file_stem(&out, process->program);
    if (process->merged.measured)
        write_text(&out, "-others");
    if (namesake > 1)
        write_format(&out, "-%d", namesake);
    write_format(&out, ".%ld", process->pid);
    if (process->snapshot)
        write_format(&out, ".snapshot-%ld", process->snapshot);
    write_text(&out, ".json");
}

static int join(char path[PATH_MAX], const char *folder, const char *name)
{
    struct writer out = writer_to_text(path, PATH_MAX);
    write_format(&out, "%s/%s", folder, name);
    return out.error;
}

int folder_make(const char *folder, char spare[PATH_MAX])
{
    struct writer out = writer_to_text(spare, PATH_MAX);
    write_format(&out, "%s/", folder);
    if (out.error)
        return out.error;
    long result = 0;
    for (char *slash = spare; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        result = SYS(mkdirat, AT_FDCWD, spare, 0700);
    }
    return result == -EEXIST ? 0 : (int)result;
}

static int open_folder(const char *folder, char spare[PATH_MAX])
{
    int fd = sys_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    if (fd != -ENOENT)
        return fd;
    int error = folder_make(folder, spare);
    return error ? error : sys_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
}

static int create_temporary(int folder, int64_t pid, char name[NAME_BYTES])
{
    int fd = -EEXIST;
    for (int attempt = 0; fd == -EEXIST && attempt < MAX_NAMESAKES; attempt++) {
        struct writer out = writer_to_text(name, NAME_BYTES);
        write_format(&out, ".writing.%ld.%d", pid, attempt);
        fd = sys_open_at(folder, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    }
    return fd;
}

/* A write that starts past `ulimit -f` raises SIGXFSZ, so under a limit the whole text is made in
 * memory first, in a buffer that grows up to that limit. */
static int write_within(int fd, const struct profile *profile, uint64_t limit_bytes,
                        struct scratch *scratch)
{
    for (size_t capacity = BUFFER_BYTES;; capacity *= 4) {
        char *buffer = scratch_take(scratch, capacity, 1);
        if (!buffer)
            return -ENOMEM;
        struct writer out = limit_bytes == RLIM_INFINITY ? writer_to_file(fd, buffer, capacity)
                                                         : writer_to_text(buffer, capacity);
        profile_write_json(&out, profile, scratch);
        if (out.used > limit_bytes)
            return -EFBIG;
        if (out.error != -ENAMETOOLONG) {
            out.fd = fd;
            return writer_flush(&out);
        }
    }
}

static int write_and_close(int fd, const struct process *process, struct scratch *scratch)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    const struct profile profile = {{(struct process *)process, 1}};
    int error = write_within(fd, &profile, limit.rlim_cur, scratch);
    int close_error = (int)SYS(close, fd);
    return error ? error : close_error;
}

/* NFS cannot rename without replacing, but a link does the same there. */
static int rename_new(int source, const char *from, int folder, const char *to)
{
    long result = SYS(renameat2, source, from, folder, to, RENAME_NOREPLACE);
    if (result != -EINVAL && result != -ENOSYS)
        return (int)result;
    result = SYS(linkat, source, from, folder, to, 0);
    if (result == 0)
        SYS(unlinkat, source, from, 0);
    return (int)result;
}

static int save_in(int folder, const struct process *process, struct scratch *scratch,
                   char name[NAME_BYTES])
{
    char temporary[NAME_BYTES];
    int fd = create_temporary(folder, process->pid, temporary);
    if (fd < 0)
        return fd;
    int error = write_and_close(fd, process, scratch);
    for (int namesake = 1; !error; namesake++) {
        name_profile(name, process, namesake);
        int result = rename_new(folder, temporary, folder, name);
        if (result == 0)
            return 0;
        if (result != -EEXIST || namesake == MAX_NAMESAKES)
            error = result;
    }
    SYS(unlinkat, folder, temporary, 0);
    return error;
}

int profile_save(const char *folder, const struct process *process, struct scratch *scratch,
                 char path[PATH_MAX])
{
    AUTO_CLOSED int fd = open_folder(folder, path);
    if (fd < 0)
        return fd;
    char name[NAME_BYTES];
    int error = save_in(fd, process, scratch, name);
    return error ? error : join(path, folder, name);
}

/* NAME.PID.json gives way to NAME-2.PID.json, as in name_profile. */
static int rename_freely(int source, const char *from, int folder, const char *wanted)
{
    size_t stem = strlen(wanted);
    for (int dots = 0; stem > 0 && dots < 2;)
        dots += wanted[--stem] == '.';
    int result = rename_new(source, from, folder, wanted);
    for (int namesake = 2; result == -EEXIST && namesake <= MAX_NAMESAKES; namesake++) {
        char name[NAME_MAX];
        struct writer out = writer_to_text(name, sizeof name);
        write_bytes(&out, wanted, stem);
        write_format(&out, "-%d%s", namesake, wanted + stem);
        result = rename_new(source, from, folder, name);
    }
    return result;
}

static int copy_and_close(int in, int fd)
{
    char buffer[BUFFER_BYTES / 2];
    struct writer out = writer_to_file(fd, buffer, sizeof buffer);
    long bytes;
    while (!out.error && (bytes = SYS(read, in, buffer, sizeof buffer - 1)) != 0) {
        out.used = (size_t)larger(bytes, 0);
        out.error = bytes < 0 ? (int)bytes : writer_flush(&out);
    }
    int close_error = (int)SYS(close, fd);
    return out.error ? out.error : close_error;
}

static int copy_to(int folder, int in, const char *name)
{
    char temporary[NAME_BYTES];
    int fd = create_temporary(folder, SYS(getpid), temporary);
    if (fd < 0)
        return fd;
    int error = copy_and_close(in, fd);
    error = error ? error : rename_freely(folder, temporary, folder, name);
    if (error)
        SYS(unlinkat, folder, temporary, 0);
    return error;
}

/* A file of another user's is copied, so that it belongs to whoever has the folder. */
int profile_move(int from, const char *name, const char *folder)
{
    char spare[PATH_MAX];
    struct stat status = {0};
    AUTO_CLOSED int in = sys_open_at(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (in < 0 || SYS(fstat, in, &status) < 0 || !S_ISREG(status.st_mode))
        return in == -ENOENT ? 0 : in < 0 ? in : -EINVAL;
    AUTO_CLOSED int to = open_folder(folder, spare);
    if (to < 0)
        return to;
    int error = status.st_uid == (uid_t)SYS(geteuid) ? rename_freely(from, name, to, name) : -EXDEV;
    if (error != -EXDEV)
        return error;
    error = copy_to(to, in, name);
    if (!error)
        SYS(unlinkat, from, name, 0);
    return error;
}

/* Reads one value from a JSON file, without allocating. */
enum { END = 0, STRING = '"', BARE_WORD = 'w' };

struct scanner {
    int fd;
    long at;
    long count;
    char bytes[512];
    char text[32]; /* of the latest string or word; cut, but longer than any that is sought */
};

static char peek(struct scanner *in)
{
    if (in->at == in->count) {
        in->count = larger(SYS(read, in->fd, in->bytes, sizeof in->bytes), 0);
        in->at = 0;
    }
    return (char)(in->count ? in->bytes[in->at] : END);
}

/* Returns a bracket, or a value's kind. Commas, colons and a byte-order mark pass as blanks. */
static int next_token(struct scanner *in)
{
    char first;
    while ((first = peek(in)) && strchr(",: \t\r\n\xef\xbb\xbf", first))
        in->at++;
    in->at += first && strchr("{[\"]}", first);
    if (strchr("{[]}", first))
        return first;
    struct writer text = writer_to_text(in->text, sizeof in->text);
    const char *ends = first == STRING ? "\"" : ",:{[\"]} \t\r\n";
    for (bool escaped = false; peek(in) && (escaped || !strchr(ends, peek(in))); in->at++) {
        escaped = !escaped && peek(in) == '\\';
        write_bytes(&text, &in->bytes[in->at], 1);
    }
    if (!peek(in))
        return END;
    in->at += first == STRING;
    return first == STRING ? STRING : BARE_WORD;
}

/* Moves to the value of a member of the object that has just opened. */
static bool find_member(struct scanner *in, const char *key)
{
    while (next_token(in) == STRING) {
        if (strcmp(in->text, key) == 0)
            return true;
        int64_t depth = 0;
        for (int token; (token = next_token(in)) != END;)
            if ((depth += (token == '{' || token == '[') - (token == '}' || token == ']')) <= 0)
                break;
    }
    return false;
}

/* Whether `path` leads to a number that is spelled `digits`. Each step is an object's key, or ""
 * for an array's first item, and NULL ends it. The file is read only as far as that value. */
static bool json_file_has(int fd, const char *const *path, const char *digits)
{
    struct scanner in = {.fd = fd};
    for (; *path; path++)
        if (next_token(&in) != (**path ? '{' : '[') || (**path && !find_member(&in, *path)))
            return false;
    return next_token(&in) == BARE_WORD && strcmp(in.text, digits) == 0;
}

static bool find_profile(int folder, const struct process *process, char name[NAME_BYTES])
{
    for (int namesake = 1, gaps = 0; gaps < MOST_GAPS; namesake++) {
        name_profile(name, process, namesake);
        int fd = sys_open_at(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
        if (fd < 0) {
            gaps++;
            continue;
        }
        /* A namesake has another start time. */
        static const char *const start[] = {"processes", "", "start_unix_ns", NULL};
        bool ours = json_file_has(fd, start, as_digits(process->start_unix_ns).text);
        SYS(close, fd);
        if (ours)
            return true;
    }
    return false;
}

static bool remove_profile(int folder, const struct process *process)
{
    char name[NAME_BYTES];
    return find_profile(folder, process, name) && SYS(unlinkat, folder, name, 0) == 0;
}

bool profile_remove(const char *folder, const struct process *process)
{
    AUTO_CLOSED int fd = sys_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    return fd >= 0 && remove_profile(fd, process);
}

/* The two are exchanged where that can be done: ext4 writes a file to disk before it replaces one.
 */
static void replace_in(int place, const char *name, const struct process *process,
                       struct scratch *scratch)
{
    char temporary[NAME_BYTES];
    int fd = create_temporary(place, process->pid, temporary);
    if (fd < 0)
        return;
    bool is_written = write_and_close(fd, process, scratch) == 0;
    /* Once it is renamed, another writer may take its name. */
    if (!is_written || SYS(renameat2, place, temporary, place, name, RENAME_EXCHANGE) == 0 ||
        SYS(renameat, place, temporary, place, name) < 0)
        SYS(unlinkat, place, temporary, 0);
}

bool profile_replace(const char *folder, const struct process *process, struct scratch *scratch)
{
    char name[NAME_BYTES];
    AUTO_CLOSED int place = sys_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    if (place < 0 || !find_profile(place, process, name))
        return false;
    replace_in(place, name, process, scratch);
    return true;
}

void profile_replace_named(const char *folder, const char *name, const struct process *process,
                           struct scratch *scratch)
{
    AUTO_CLOSED int place = sys_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    if (place >= 0)
        replace_in(place, name, process, scratch);
}

void snapshots_prune(const char *folder, const struct process *newest, int64_t keep)
{
    if (newest->snapshot <= keep)
        return;
    AUTO_CLOSED int fd = sys_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    if (fd < 0)
        return;
    struct process old = *newest;
    old.snapshot -= keep;
    for (int gaps = 0; old.snapshot > 0 && gaps < MOST_GAPS; old.snapshot--)
        gaps = remove_profile(fd, &old) ? 0 : gaps + 1;
}
