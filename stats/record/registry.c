#include "stats/record/registry.h"

#include "stats/host/digits.h"
#include "stats/host/folder.h"
#include "stats/host/sys.h"
#include "stats/strings.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char folder_prefix[] = PRIVATE_FOLDER_PREFIX;
static const char replaced_suffix[] = ".replaced";

static bool is_private_to(int fd, uid_t user)
{
    struct stat status = {0};
    return SYS(fstat, fd, &status) == 0 && status.st_uid == user &&
           (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

void private_folder_name(char path[REGISTRY_NAME_BYTES], const char *base, uid_t user)
{
    digits_write(stpcpy(stpcpy(stpcpy(path, base), "/"), folder_prefix), user);
}

int private_folder_open(const char *path, uid_t user, bool create)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
    int folder = sys_open_at(AT_FDCWD, path, flags, 0);
    if (folder == -ENOENT && create) {
        SYS(mkdirat, AT_FDCWD, path, S_IRWXU);
        folder = sys_open_at(AT_FDCWD, path, flags, 0);
    }
    if (folder == -ELOOP || folder == -ENOTDIR)
        return -EPERM;
    if (folder >= 0 && !is_private_to(folder, user)) {
        SYS(close, folder);
        return -EPERM;
    }
    return folder;
}

int registry_open(uid_t user, bool create)
{
    char path[REGISTRY_NAME_BYTES];
    private_folder_name(path, SHARED_MEMORY, user);
    return private_folder_open(path, user, create);
}

struct user_visitor {
    void (*visit)(void *context, uid_t user);
    void *context;
};

static void visit_other_user(void *context, const char *name)
{
    const struct user_visitor *visitor = context;
    if (!starts_with(name, folder_prefix))
        return;
    const char *digits = name + strlen(folder_prefix);
    int64_t user = *digits >= '1' && *digits <= '9' ? digits_read(&digits) : 0;
    if (user > 0 && user <= UINT32_MAX && !*digits)
        visitor->visit(visitor->context, (uid_t)user);
}

void registry_visit_users(void (*visit)(void *context, uid_t user), void *context)
{
    uid_t user = (uid_t)SYS(geteuid);
    visit(context, user);
    AUTO_CLOSED int all = user == 0 ? sys_open_at(AT_FDCWD, SHARED_MEMORY, O_PATH, 0) : -1;
    if (all >= 0)
        folder_visit(all, visit_other_user, &(struct user_visitor){visit, context});
}

void registry_name(const struct registry_entry *entry, char name[REGISTRY_NAME_BYTES])
{
    char *end = stpcpy(digits_write(name, (uint64_t)entry->id.pid), ".");
    end = stpcpy(digits_write(end, (uint64_t)entry->id.start_ticks), ".");
    end = digits_write(end, entry->id.pid_namespace);
    if (entry->header_offset)
        end = digits_write(stpcpy(end, "@"), entry->header_offset);
    stpcpy(end, entry->replaced ? replaced_suffix : "");
}

bool registry_parse_name(const char *name, struct registry_entry *entry)
{
    const char *text = name;
    entry->id.pid = (int32_t)(digits_read(&text) & INT32_MAX);
    text += *text == '.';
    entry->id.start_ticks = digits_read(&text);
    text += *text == '.';
    entry->id.pid_namespace = (uint32_t)digits_read(&text);
    entry->header_offset = *text == '@' ? (text++, (uint32_t)digits_read(&text)) : 0;
    entry->replaced = *text != '\0';

    char proper[REGISTRY_NAME_BYTES];
    registry_name(entry, proper);
    return entry->id.pid > 0 && strcmp(name, proper) == 0;
}

int registry_open_record(int folder, const struct registry_entry *entry, int flags)
{
    char name[REGISTRY_NAME_BYTES];
    registry_name(entry, name);
    int fd = sys_open_at(folder, name, flags | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
    if (fd < 0 || !entry->header_offset || SYS(lseek, fd, entry->header_offset, SEEK_SET) >= 0)
        return fd;
    SYS(close, fd);
    return -ESPIPE;
}

size_t registry_header_offset(int fd)
{
    return (size_t)larger(SYS(lseek, fd, 0, SEEK_CUR), 0);
}

int registry_link(int folder, const struct registry_entry *from, const struct registry_entry *to)
{
    char old_name[REGISTRY_NAME_BYTES];
    char new_name[REGISTRY_NAME_BYTES];
    registry_name(from, old_name);
    registry_name(to, new_name);
    return (int)SYS(linkat, folder, old_name, folder, new_name, 0);
}

bool registry_claim(int fd)
{
    return SYS(fcntl, fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0;
}

bool registry_may_be_claimed(int fd)
{
    struct flock whole = {.l_type = F_WRLCK};
    return SYS(fcntl, fd, F_OFD_GETLK, &whole) < 0 || whole.l_type != F_UNLCK;
}

int registry_rename(int folder, const struct registry_entry *from, const struct registry_entry *to)
{
    char old_name[REGISTRY_NAME_BYTES];
    char new_name[REGISTRY_NAME_BYTES];
    registry_name(from, old_name);
    registry_name(to, new_name);
    return (int)SYS(renameat, folder, old_name, folder, new_name);
}

int registry_remove(int folder, const struct registry_entry *entry)
{
    char name[REGISTRY_NAME_BYTES];
    registry_name(entry, name);
    return (int)SYS(unlinkat, folder, name, 0);
}

struct visitor {
    void (*visit)(void *context, const struct registry_entry *entry);
    void *context;
};

static void visit_name(void *context, const char *name)
{
    const struct visitor *visitor = context;
    struct registry_entry entry;
    if (registry_parse_name(name, &entry))
        visitor->visit(visitor->context, &entry);
}

void registry_visit(int folder, void (*visit)(void *context, const struct registry_entry *entry),
                    void *context)
{
    folder_visit(folder, visit_name, &(struct visitor){visit, context});
}
