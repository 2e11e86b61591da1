#include "stats/text/save.h"

#include "stats/host/sys.h"
#include "stats/text/profile_json.h"
#include "stats/text/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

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
        result = SYS(mkdir, spare, 0700);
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

static int create_temporary(int folder, const struct process *process, char name[NAME_BYTES])
{
    int fd = -EEXIST;
    for (int attempt = 0; fd == -EEXIST && attempt < MAX_NAMESAKES; attempt++) {
        struct writer out = writer_to_text(name, NAME_BYTES);
        write_format(&out, ".writing.%ld.%d", process->pid, attempt);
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
static int rename_new(int folder, const char *from, const char *to)
{
    long result = SYS(renameat2, folder, from, folder, to, RENAME_NOREPLACE);
    if (result != -EINVAL && result != -ENOSYS)
        return (int)result;
    result = SYS(linkat, folder, from, folder, to, 0);
    if (result == 0)
        SYS(unlinkat, folder, from, 0);
    return (int)result;
}

static int save_in(int folder, const struct process *process, struct scratch *scratch,
                   char name[NAME_BYTES])
{
    char temporary[NAME_BYTES];
    int fd = create_temporary(folder, process, temporary);
    if (fd < 0)
        return fd;
    int error = write_and_close(fd, process, scratch);
    for (int namesake = 1; !error; namesake++) {
        name_profile(name, process, namesake);
        int result = rename_new(folder, temporary, name);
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

/* False when there is no such snapshot. */
static bool remove_snapshot(int folder, const struct process *process)
{
    for (int namesake = 1, gaps = 0; gaps < MOST_GAPS; namesake++) {
        char name[NAME_BYTES];
        name_profile(name, process, namesake);
        int fd = sys_open_at(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
        if (fd < 0) {
            gaps++;
            continue;
        }
        /* A namesake's snapshot has another start time. */
        static const char *const start[] = {"processes", "", "start_unix_ns", NULL};
        bool ours = json_file_has(fd, start, as_digits(process->start_unix_ns).text);
        SYS(close, fd);
        if (ours)
            return SYS(unlinkat, folder, name, 0) == 0;
    }
    return false;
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
        gaps = remove_snapshot(fd, &old) ? 0 : gaps + 1;
}
