#include "interpose/lineage/lineage.h"

#include "interpose/lineage/image.h"
#include "interpose/lineage/record_file.h"
#include "interpose/platform/signal_mask.h"
#include "stats/count/requests.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/output/keep.h"
#include "stats/read/recover.h"
#include "stats/strings.h"

#include <string.h>

enum { MAX_ANCESTORS = 64 };

struct lineage lineage;
static const struct lineage *published; /* a forked child finds its parent's here */

static const size_t lineage_offset = offsetof(struct record_header, lineage);

static int open_registry(void)
{
    return registry_open((uid_t)SYS(geteuid), false);
}

static bool read_lineage(int folder, const struct registry_entry *entry)
{
    return record_read_lineage(folder, entry, &lineage);
}

/* For the record of an image that left by a raw system call. */
__attribute__((noinline)) static void save_previous_image(int folder,
                                                          const struct registry_entry *entry)
{
    char path[PATH_MAX];
    AUTO_RELEASED struct scratch scratch = {0};
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    struct recovered previous;
    AUTO_CLOSED int fd = registry_open_record(folder, entry, O_RDONLY);
    if (fd >= 0 && record_recover(fd, NULL, RECORD_WHOLE, &scratch, &previous) == RECORD_OK) {
        struct saved_signals signals = signals_block();
        previous.process.state = PROCESS_REPLACED;
        profile_keep(&staging, &previous.process, lineage.is_root, &scratch, path);
        signals_restore(signals);
    }
}

/* With no /proc, the first processes of two containers have one name. */
static bool is_anothers(int folder, const struct registry_entry *entry)
{
    AUTO_CLOSED int fd =
        entry->id.pid_namespace ? -1 : registry_open_record(folder, entry, O_RDONLY);
    return fd >= 0 && registry_may_be_claimed(fd);
}

/* Goes on from the image before this one: its record, or the note that stands for it. */
static bool follow(int folder, const struct registry_entry *entry)
{
    if (!read_lineage(folder, entry) || is_anothers(folder, entry))
        return false;
    if (!entry->replaced)
        save_previous_image(folder, entry);
    guests_give_names(folder, entry);
    registry_remove(folder, entry);
    lineage.image++;
    return true;
}

static bool has_record(int folder, const struct registry_entry *entry)
{
    char name[REGISTRY_NAME_BYTES];
    registry_name(entry, name);
    return SYS(faccessat, folder, name, F_OK) == 0;
}

/* Whether `pid` or an ancestor of it is `known`, or has an entry that passes `test`. The search
 * stops at our `heaptally run`. */
static bool find_ancestor(int folder, pid_t pid, pid_t known,
                          bool (*test)(int folder, const struct registry_entry *entry))
{
    struct registry_entry entry = {.id.pid_namespace = procfs_pid_namespace()};
    for (int steps = 0; steps < MAX_ANCESTORS && pid > 0 && pid != image.run_pid; steps++) {
        if (pid == known)
            return true;
        if (process_identify_beside(pid, &entry.id, &pid) < 0)
            return false;
        for (int replaced = 0; replaced < 2 && folder >= 0; replaced++) {
            entry.replaced = replaced;
            if (test(folder, &entry))
                return true;
        }
    }
    return false;
}

static void choose_output_folder(pid_t pid)
{
    const char *chosen = shim_settings.output;
    char here[PATH_MAX] = "";
    struct writer path =
        writer_to_text(lineage.run.output_folder, sizeof lineage.run.output_folder);
    if ((!chosen || *chosen != '/') && SYS(getcwd, here, sizeof here) > 0)
        write_format(&path, "%s/", strcmp(here, "/") == 0 ? "" : here);
    if (chosen)
        write_text(&path, chosen);
    else
        write_folder_name(&path, image.program, pid);
}

static bool path_ends_with(const char *path, const char *tail)
{
    size_t length = strlen(path);
    const char *end = length > strlen(tail) ? path + length - strlen(tail) : NULL;
    return end && end[-1] == '/' && strcmp(end, tail) == 0;
}

static void note_if_running(void *found, const struct registry_entry *entry)
{
    bool *is_running = found;
    *is_running = *is_running || pid_may_exist(entry->id.pid);
}

/* Records of processes that have ended can be no ancestor's. If those are all, that spares the walk
 * through /proc, a seventh of the cost of starting. */
static bool has_running_process(int folder)
{
    bool found = false;
    registry_visit(folder, note_if_running, &found);
    return found;
}

/* Returns whether the lineage has been taken over from another image or process. */
static bool inherit(int folder, const struct process_id *id, pid_t ppid)
{
    const struct registry_entry unsaved = {*id, .replaced = false};
    const struct registry_entry replaced = {*id, .replaced = true};
    if (has_running_process(folder)) {
        if (follow(folder, &unsaved) || follow(folder, &replaced))
            return true;
        if (find_ancestor(folder, ppid, 0, read_lineage)) {
            lineage_fork();
            return true;
        }
    }
    /* A parent that has ended meanwhile left a note first. */
    return follow(folder, &replaced);
}

/* A launcher has left word of its run. `heaptally check`, which gives no id, needs every profile.
 */
static void begin_run(const struct process_id *id)
{
    struct run *run = &lineage.run;
    run->leader = *id;
    run->number = id->start_ticks;
    run->keep_profiles = shim_settings.keep_profiles;
    run->is_staged = !shim_settings.output;
    if (image.run_pid) {
        process_identify_beside(image.run_pid, &run->leader, NULL);
        run->number = image.run_id;
        run->keep_profiles = image.run_id ? run->keep_profiles : KEEP_ALL_PROFILES;
    }
    if (!image.run_pid || !staging_read_run(run))
        spare_choose(run);
}

/* An attached process starts no run. With no layout, its descendants do not take it for theirs. */
static void stand_alone(const struct process_id *id)
{
    lineage = (struct lineage){.root_pid = id->pid, .is_root = true, .run.leader = *id};
    choose_output_folder(id->pid);
}

void lineage_find(const struct process_id *id, pid_t ppid)
{
    if (is_attached()) {
        stand_alone(id);
        return;
    }
    AUTO_CLOSED int folder = open_registry();
    bool inherited = folder >= 0 && inherit(folder, id, ppid);
    if (!inherited)
        lineage = (struct lineage){.layout = RECORD_LAYOUT,
                                   .root_pid = id->pid,
                                   .is_root = !image.run_pid || ppid == image.run_pid};

    /* A relative folder means the one that the root resolved, wherever this process starts. */
    const char *chosen = shim_settings.output;
    bool keeps_folder =
        inherited &&
        (!chosen || (*chosen != '/' && path_ends_with(lineage.run.output_folder, chosen)));
    if (!keeps_folder) {
        lineage.run.is_staged &= chosen && strcmp(chosen, lineage.run.output_folder) == 0;
        choose_output_folder(id->pid);
    }
    if (!inherited || (image.run_pid && image.run_pid != lineage.run.leader.pid))
        begin_run(id);
}

void lineage_ask_parent(pid_t ppid)
{
    if (lineage.is_root && !image.run_pid && process_is_preloaded(ppid))
        lineage.is_root = false;
}

void lineage_publish(struct record_header *header)
{
    lineage.tree_phase[NAME_BYTES - 1] = '\0';
    header->lineage = lineage;
    published = &header->lineage;
    if (*lineage.tree_phase)
        request_make(header, REQUEST_PHASE, lineage.tree_phase, 0);
}

void lineage_withdraw(void)
{
    if (published)
        memcpy(lineage.tree_phase, published->tree_phase, NAME_BYTES);
    published = NULL;
}

void lineage_fork(void)
{
    lineage_withdraw();
    lineage.is_root = false;
    lineage.image = 0;
}

void lineage_leave_note(const struct process_id *id, bool is_root, int32_t last_image)
{
    AUTO_CLOSED int fd = record_file_create_note(id);
    if (fd < 0)
        return;
    /* The stack may be small, so the rest is written from where it is. */
    int32_t start[] = {RECORD_LAYOUT, lineage.root_pid, is_root, last_image};
    _Static_assert(sizeof start == offsetof(struct lineage, told_failure), "the first fields");
    SYS(pwrite64, fd, (char *)&lineage + sizeof start, sizeof lineage - sizeof start,
        lineage_offset + sizeof start);
    if (published)
        SYS(pwrite64, fd, published->tree_phase, NAME_BYTES,
            lineage_offset + offsetof(struct lineage, tree_phase));
    SYS(pwrite64, fd, start, sizeof start, lineage_offset);
}

void lineage_remove_note(const struct process_id *id)
{
    AUTO_CLOSED int folder = open_registry();
    if (folder >= 0)
        registry_remove(folder, &(struct registry_entry){*id, .replaced = true});
}

bool lineage_has_record(const struct process_id *id)
{
    AUTO_CLOSED int folder = open_registry();
    return folder >= 0 && has_record(folder, &(struct registry_entry){.id = *id});
}

bool lineage_is_kin(pid_t pid)
{
    /* Servers signal among themselves all the time, mostly from the same few senders. */
    static pid_t last_kin;
    if (pid == shared_read(&last_kin) && pid != 0)
        return true;
    AUTO_CLOSED int folder = open_registry();
    bool is_kin = find_ancestor(folder, pid, lineage.root_pid, has_record);
    if (is_kin)
        shared_write(&last_kin, pid);
    return is_kin;
}
