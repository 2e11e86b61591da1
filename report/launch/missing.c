#include "report/launch/missing.h"

#include "report/launch/obstacle.h"
#include "stats/host/folder.h"
#include "stats/host/sys.h"
#include "stats/record/awaited.h"
#include "stats/record/registry.h"
#include "stats/strings.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

static void note_unmeasured(struct launch *launch, const char *name, const char *path,
                            const char *otherwise)
{
    g_autofree char *obstacle = path ? obstacle_of(path) : NULL;
    note_add(launch->unmeasured, "%s was not measured: %s", name, obstacle ? obstacle : otherwise);
}

/* Profiles that were too many to keep have lost their pids. */
static bool may_be_merged(const struct launch *launch, const char *name)
{
    return ANY(process, launch->profile.processes,
               process->merged.measured && (g_str_equal(process->program, base_name(name)) ||
                                            g_str_equal(process->program, OTHER_NAME)));
}

/* `dropper` is the program that started it without the preload, or NULL. */
static void note_started(struct launch *launch, const char *name, const char *dropper)
{
    if (may_be_merged(launch, name))
        return;
    g_autofree char *path = g_find_program_in_path(name);
    g_autofree char *cause =
        dropper ? g_strdup_printf("it was started without LD_PRELOAD, by %s", dropper) : NULL;
    note_unmeasured(launch, name, path,
                    cause ? cause
                          : "it was started with other settings or where the library is out of "
                            "reach, or it ended before it could begin");
}

static void note_awaited(struct launch *launch, char *link)
{
    char *slash = g_str_has_prefix(link, DROPPER_MARK) ? strchr(link, '/') : NULL;
    if (slash)
        *slash = '\0';
    note_started(launch, slash ? slash + 1 : link, slash ? link + strlen(DROPPER_MARK) : NULL);
}

/* A launcher locks a byte of the registry for its list, before it makes that. The lock ends with
 * the launcher, and unlike a pid it means the same in every namespace. */
static struct flock claim_on(const char *list, short type)
{
    off_t byte = (off_t)(hash_text(list, strlen(list)) % INT64_MAX);
    return (struct flock){.l_type = type, .l_start = byte, .l_len = 1};
}

static bool is_abandoned(int registry, const char *list)
{
    struct flock claim = claim_on(list, F_WRLCK);
    return fcntl(registry, F_OFD_GETLK, &claim) == 0 && claim.l_type == F_UNLCK;
}

/* Without a registry, every call on it fails. */
int awaited_open(const struct launch *launch)
{
    char name[AWAITED_NAME_BYTES];
    awaited_folder_name(name, getpid(), launch->id, launch->absolute_folder);
    int registry = registry_open(geteuid(), true);
    struct flock claim = claim_on(name, F_RDLCK);
    fcntl(registry, F_OFD_SETLK, &claim);
    mkdirat(registry, name, S_IRWXU);
    return registry;
}

static int open_list(int registry, const char *name)
{
    return openat(registry, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_entry(void *list, const char *name)
{
    unlinkat(*(int *)list, name, 0);
}

static void remove_if_abandoned(void *context, const char *name)
{
    int registry = *(int *)context;
    if (!g_str_has_prefix(name, AWAITED_PREFIX) || !is_abandoned(registry, name))
        return;
    AUTO_CLOSED int list = open_list(registry, name);
    folder_visit(list, remove_entry, &list);
    unlinkat(registry, name, AT_REMOVEDIR);
}

/* A lock does not show through the open file that holds it, hence another. */
void awaited_sweep(void)
{
    AUTO_CLOSED int registry = registry_open(geteuid(), false);
    folder_visit(registry, remove_if_abandoned, &registry);
}

static void read_list(struct launch *launch, DIR *list)
{
    g_autoptr(GHashTable) present = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (process, launch->profile.processes)
        g_hash_table_add(present, &process->pid);
    FOR_EACH_ITEM (struct process, process, launch->running)
        g_hash_table_add(present, &process->pid);
    for (const struct dirent *entry; (entry = readdir(list));) {
        char path[PATH_MAX] = "";
        int64_t pid = g_ascii_strtoll(entry->d_name, NULL, 10);
        if (readlinkat(dirfd(list), entry->d_name, path, sizeof path - 1) > 0 &&
            !g_hash_table_contains(present, &pid))
            note_awaited(launch, path);
        unlinkat(dirfd(list), entry->d_name, 0);
    }
}

void awaited_close(struct launch *launch, int registry)
{
    char name[AWAITED_NAME_BYTES];
    awaited_folder_name(name, getpid(), launch->id, launch->absolute_folder);
    DIR *list = fdopendir(open_list(registry, name));
    if (list) {
        read_list(launch, list);
        closedir(list);
    }
    unlinkat(registry, name, AT_REMOVEDIR);
    close(registry);
}

/* Containers reuse pids, so `later` may be no part of it, and then does not count its images on. */
static bool goes_on_as(const struct process *process, const struct process *later)
{
    if (!later || process->dropped_preload)
        return false;
    if (process->state != PROCESS_REPLACED || later->image > process->image)
        return true;
    g_autofree char *path = g_find_program_in_path(process->replaced_by);
    g_autofree char *obstacle = path ? obstacle_of(path) : NULL;
    return !obstacle;
}

void account_for_endings(struct launch *launch)
{
    g_autoptr(GHashTable) later = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH_ITEM (struct process, process, launch->running)
        g_hash_table_insert(later, &process->pid, process);
    for (size_t i = launch->profile.processes.count; i-- > 0;) {
        struct process *process = &launch->profile.processes.rows[i];
        if (process->merged.measured)
            continue;
        bool goes_on = goes_on_as(process, g_hash_table_lookup(later, &process->pid));
        g_hash_table_insert(later, &process->pid, process);
        if (goes_on)
            continue;
        if (process->state == PROCESS_REPLACED) {
            note_started(launch, process->replaced_by,
                         process->dropped_preload ? process->program : NULL);
        } else if (process->pid == launch->pid) {
            /* It can still be killed after saving, as by SIGPIPE when its output is flushed. */
            process_set_ending(process, launch->wait_status);
            launch->command_measured = true;
        }
    }
    if (!g_hash_table_contains(later, &(int64_t){launch->pid}))
        note_unmeasured(launch, launch->program_path, launch->program_path,
                        "it left neither a profile nor a record");
}
