#include "interpose/lineage/awaited.h"

#include "interpose/heap/thread.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "stats/host/clock.h"
#include "stats/host/folder.h"
#include "stats/record/awaited.h"

/* Returns the registry, and the entry's path in it; or a negative number. */
static int find_entry(pid_t pid, char name[AWAITED_NAME_BYTES])
{
    if (!image.run_pid || !lineage.layout)
        return -1;
    char *end = awaited_folder_name(name, image.run_pid, image.run_id, lineage.run.output_folder);
    *end = '/';
    digits_write(end + 1, (uint64_t)pid);
    return registry_open((uid_t)SYS(geteuid), false);
}

enum {
    THINNING_ODDS_BITS = 4,
    ENTRIES_SPARED = 128,
    PATHS_REMEMBERED = 32,
    PATH_START_BYTES = 256
};

struct thinning {
    int list;
    size_t entries;
    uint32_t paths[PATHS_REMEMBERED]; /* hashes, each in a slot that it chooses */
};

static void remove_if_repeated(void *context, const char *name)
{
    struct thinning *thinning = context;
    const char *digits = name;
    char path[PATH_START_BYTES];
    if (thinning->entries++ < ENTRIES_SPARED ||
        pid_may_exist((pid_t)(digits_read(&digits) & INT32_MAX)))
        return;
    long bytes = SYS(readlinkat, thinning->list, name, path, sizeof path);
    uint32_t hash = (uint32_t)hash_fold(0, hash_text(path, (size_t)larger(bytes, 0)));
    uint32_t *slot = &thinning->paths[hash % PATHS_REMEMBERED];
    if (bytes > 0 && *slot == hash)
        SYS(unlinkat, thinning->list, name, 0);
    *slot = hash;
}

/* A server may start programs that are not measured without end, and `run` names each only once. A
 * check, which has no id, must miss none. Cuts `name` to that of the list. */
static void thin_out_now_and_then(int registry, char *name)
{
    uint64_t chance = (uint64_t)clock_read_ns(CLOCK_MONOTONIC);
    if (!image.run_id || hash_bits(chance, THINNING_ODDS_BITS) != 0)
        return;
    *strchr(name, '/') = '\0';
    AUTO_CLOSED int list = sys_open_at(registry, name, O_PATH | O_NOFOLLOW, 0);
    if (list >= 0)
        folder_visit(list, remove_if_repeated, &(struct thinning){.list = list});
}

void awaited_add(pid_t pid, const char *path, bool lacks_preload)
{
    char marked[PATH_START_BYTES];
    char name[AWAITED_NAME_BYTES];
    AUTO_CLOSED int registry = find_entry(pid, name);
    if (registry < 0)
        return;
    path = path && *path ? path : "a program";
    struct writer text = writer_to_text(marked, sizeof marked);
    write_format(&text, DROPPER_MARK "%s/%s", image.program, path);
    SYS(symlinkat, lacks_preload && !text.error ? marked : path, registry, name);
    thin_out_now_and_then(registry, name);
}

void awaited_remove(pid_t pid)
{
    char name[AWAITED_NAME_BYTES];
    AUTO_CLOSED int registry = find_entry(pid, name);
    if (registry >= 0)
        SYS(unlinkat, registry, name, 0);
}

/* Keeps the list short. It may come before the parent's entry, so the launcher looks for a profile
 * of each pid that is left. */
__attribute__((constructor)) static void report_arrival(void)
{
    struct thread *thread = shim_enter();
    if (!thread)
        return;
    awaited_remove((pid_t)SYS(getpid));
    shim_leave(thread);
}
