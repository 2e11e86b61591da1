#include "interpose/dump/output.h"

#include "interpose/dump/holders.h"
#include "interpose/heap/own_record.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/platform/console.h"
#include "interpose/platform/fork.h"
#include "stats/blame/suppress.h"
#include "stats/host/folder.h"
#include "stats/host/sys.h"
#include "stats/output/keep.h"
#include "stats/output/members.h"
#include "stats/output/publish.h"
#include "stats/strings.h"
#include "stats/text/summary.h"

#include <errno.h>

enum {
    CONSOLE_TEXT_BYTES = 32 * KIB,
    RECORDS_AT_ONCE = 32,
    KEPT_ROOT_IMAGES = 64,
    LEFT_ROOT = -EXDEV
};

WIPED_ON_FORK static bool has_saved_replaced;
static struct digest replaced;

struct saving {
    int error;           /* why it is not in the output folder, or 0 */
    char path[PATH_MAX]; /* or "" */
    struct publication others;
};

/* The process that the user started, with no `heaptally run` to report on it. */
static bool is_leader(void)
{
    return lineage.is_root && !image.run_pid;
}

/* A root may restart itself without end. */
static bool is_always_kept(bool is_replaced)
{
    return lineage.is_root && (!is_replaced || lineage.image < KEPT_ROOT_IMAGES);
}

static void save_at_once(const struct process *process, struct scratch *scratch,
                         struct saving *saving)
{
    const struct run *run = &lineage.run;
    if (image_has_left_root()) {
        saving->error = LEFT_ROOT;
        return;
    }
    saving->error = profile_save(run->output_folder, process, scratch, saving->path);
    if (!saving->error)
        snapshots_prune(run->output_folder, process, shim_settings.keep_snapshots);
    else if (!spare_save(run, process, shim_settings.keep_snapshots, scratch, saving->path))
        *saving->path = '\0';
}

static void keep(struct staging *staging, const struct process *process, struct scratch *scratch,
                 struct saving *saving)
{
    saving->error =
        image_has_left_root()
            ? LEFT_ROOT
            : profile_keep(staging, process, is_always_kept(process->state == PROCESS_REPLACED),
                           scratch, saving->path);
    if (saving->error)
        *saving->path = '\0';
}

static void write_failure(struct writer *out, const char *what, int error)
{
    write_format(out, "heaptally: cannot save %s in ", what);
    write_escaped(out, lineage.run.output_folder);
    write_format(out, ": %s",
                 error == LEFT_ROOT ? "the program has changed its root folder"
                                    : strerrordesc_np(-error));
}

/* While the process goes on, a failure is told once, until a save succeeds or fails otherwise. */
static bool is_news(const struct saving *saving)
{
    int64_t failure = *saving->path ? saving->error : -saving->error;
    bool differs = failure != lineage.told_failure;
    own_record->header->lineage.told_failure = lineage.told_failure = failure;
    return differs;
}

static void explain(struct writer *out, const struct saving *saving, bool is_last)
{
    if ((is_news(saving) || is_last) && saving->error) {
        write_failure(out, "the profile", saving->error);
        if (*saving->path)
            write_format(out, "; it is in %s", saving->path);
        else if (!image.run_pid && own_record->backing.is_shared)
            write_format(out, "; 'heaptally report %d' has the figures", own_pid);
        write_text(out, "\n");
    }
    if (saving->others.error) {
        write_failure(out, "the run's profiles", saving->others.error);
        write_format(out, "; they are in %s\n", saving->others.elsewhere);
    }
}

static void count_final_profile(void *count, const char *name)
{
    *(int *)count += name[0] != '.' && strstr(name, ".json") && !strstr(name, ".snapshot-");
}

/* Descendants say nothing themselves, and in a build they are what matters. */
static void mention_other_processes(struct writer *out, const struct publication *others)
{
    int count = 0;
    if (others->is_waiting) {
        write_format(out,
                     "heaptally: that folder appears when the last process has ended; until then "
                     "the profiles are in %s\n",
                     others->elsewhere);
        return;
    }
    AUTO_CLOSED int folder =
        sys_open_at(AT_FDCWD, lineage.run.output_folder, O_RDONLY | O_DIRECTORY, 0);
    if (folder >= 0)
        folder_visit(folder, count_final_profile, &count);
    if (count > 1)
        write_format(out,
                     "heaptally: that folder holds %d profiles; report on it to rank them all\n",
                     count);
}

/* Only the process that the user started speaks, unless another was signalled in vain. */
static void announce(const struct process *process, const struct saving *saving,
                     struct scratch *scratch)
{
    bool is_last = process->state == PROCESS_EXITED && !process->snapshot;
    bool speaks = lineage.is_root || (saving->error && process->snapshot && !*process->label);
    char *text = speaks ? scratch_take(scratch, CONSOLE_TEXT_BYTES, 1) : NULL;
    if (!text)
        return;
    struct writer out = writer_to_text(text, CONSOLE_TEXT_BYTES);
    out.style = console_style();
    if (lineage.is_root && !shim_settings.quiet &&
        (process->snapshot || (is_last && is_leader()))) {
        struct process named = *process;
        holders_find_by_symbols(&named, scratch);
        suppress_losses(&named);
        summary_write(&out, &named, *saving->path ? saving->path : NULL, scratch);
        if (is_last && !saving->error)
            mention_other_processes(&out, &saving->others);
    }
    explain(&out, saving, is_last);
    console_write(text);
}

void output_save_snapshot(const struct process *process, struct scratch *scratch)
{
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    struct saving saving = {0};
    if (!lineage.is_root && process->limit.measured && strcmp(process->label, LIMIT_LABEL) == 0 &&
        !limit_snapshot_is_kept(&staging))
        return;
    save_at_once(process, scratch, &saving);
    announce(process, &saving, scratch);
}

/* The staged file will be in the output folder, and `heaptally report` finds it by that name now.
 */
static void name_published(struct saving *saving)
{
    char name[NAME_MAX];
    struct writer out = writer_to_text(name, sizeof name);
    write_text(&out, base_name(saving->path));
    out = writer_to_text(saving->path, sizeof saving->path);
    write_format(&out, "%s/%s",
                 saving->others.error ? saving->others.elsewhere : lineage.run.output_folder, name);
}

bool output_save_final(const struct process *process, struct scratch *scratch)
{
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    struct saving saving = {0};
    bool must_wait = !is_leader() || (lineage.run.is_staged && run_has_members(&lineage.run, NULL));
    if (must_wait)
        keep(&staging, process, scratch, &saving);
    else
        save_at_once(process, scratch, &saving);
    if (must_wait || lineage.image > 0 || children_were_started())
        saving.others = run_leave(&staging, false);
    if (is_leader() && must_wait && !saving.error)
        name_published(&saving);
    announce(process, &saving, scratch);
    if (is_leader() && spare_is_in_sight(&lineage.run))
        runs_publish_abandoned(lineage.run.spare_base);
    /* Even with a copy in the spare place, which a service's private /var/tmp takes with it. */
    return !saving.error;
}

void output_leave_run(void)
{
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    run_leave(&staging, false);
}

bool output_save_replaced(const struct process *process, struct scratch *scratch)
{
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    struct saving saving = {0};
    keep(&staging, process, scratch, &saving);
    if (saving.error)
        announce(process, &saving, scratch);
    replaced = digest_of(process);
    has_saved_replaced = !saving.error;
    return has_saved_replaced;
}

void output_take_back(struct scratch *scratch)
{
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    if (has_saved_replaced)
        profile_take_back(&staging, &replaced, is_always_kept(true), scratch);
    has_saved_replaced = false;
}

void output_warn_of_confinement(void)
{
    static bool has_warned;
    if (!is_leader() || shared_swap(&has_warned, true))
        return;
    char text[160];
    struct writer line = writer_to_text(text, sizeof text);
    write_text(&line,
               "heaptally: the program confines itself with Landlock; if it leaves no profile, ");
    if (own_record->backing.is_shared)
        write_format(&line, "run: heaptally report %d\n", own_pid);
    else
        write_text(&line, "make room in " SHARED_MEMORY " and run it again\n");
    console_write(text);
}

void output_bound_records(void)
{
    AUTO_STAGING struct staging staging = STAGING_OF(&lineage.run);
    run_save_records(&staging, (uid_t)SYS(geteuid),
                     own_record->backing.is_shared ? KEPT_RECORDS : 0, RECORDS_AT_ONCE);
}
