#include "report/launch/collect.h"

#include "report/input/file_queue.h"
#include "report/input/records.h"
#include "report/launch/missing.h"
#include "report/launch/rewriter.h"
#include "report/same_file.h"
#include "stats/output/publish.h"

#include <sys/stat.h>
#include <unistd.h>

/* Processes that were signalled together with the command may still be on their way out. */
enum { GRACE_STEPS = 20, GRACE_STEP_MICROSECONDS = 10000 };

struct collector {
    const struct launch_plan *plan;
    struct launch *launch;
    int64_t start_ticks;
    GArray *processes;        /* the final profiles so far */
    GHashTable *seen;         /* the files that are older, or have been read */
    GHashTable *images;       /* the keys of `processes` */
    int64_t command_start_ns; /* of the image in command_file */
};

/* Other runs may be writing to the same folder, and one on another host or in another container may
 * have our pid. */
static bool is_ours(const struct collector *collector, const struct process *process)
{
    if (process->run_pid != getpid())
        return process->run_pid == 0;
    return process->run_id == collector->launch->id;
}

static char *image_key(const struct process *process)
{
    return g_strdup_printf("%ld %ld %ld", process->pid, process->image, process->start_unix_ns);
}

static void add_process(struct collector *collector, const struct process *process,
                        const char *path)
{
    struct launch *launch = collector->launch;
    struct process seen = *process;
    lookout_add_highs(launch->lookout, &seen);
    g_array_append_val(collector->processes, seen);
    g_hash_table_add(collector->images, image_key(process));
    if (process->pid == launch->pid && process->start_unix_ns >= collector->command_start_ns) {
        collector->command_start_ns = process->start_unix_ns;
        g_free(launch->command_file);
        launch->command_file = g_strdup(path);
    }
}

static bool name_sites(struct collector *collector, struct process *process)
{
    const struct launch_plan *plan = collector->plan;
    return plan->name_sites && plan->name_sites(process, &collector->launch->scratch);
}

static void take_file(struct collector *collector, FileQueue *queue, Rewriter *rewriter,
                      const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct process));
    if (!file_queue_read(queue, found, &error)) {
        note_add(collector->launch->unmeasured, "%s", error->message);
        return;
    }
    struct process *process = (struct process *)found->data;
    if (found->len != 1 || !is_ours(collector, process)) {
        collector->launch->folder_is_shared = true;
        return;
    }
    if (name_sites(collector, process))
        rewriter_add(rewriter, path, process);
    if (!process->snapshot)
        add_process(collector, process, path);
}

static void take_new_files(struct collector *collector, const char *folder)
{
    g_auto(GStrv) files = profiles_in(folder, WITH_SNAPSHOTS, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    struct stat status;
    /* The command may have put anything there, and opening a pipe would wait. */
    for (char **file = files; file && *file; file++)
        if (g_hash_table_add(collector->seen, g_strdup(*file)) && lstat(*file, &status) == 0 &&
            S_ISREG(status.st_mode))
            g_ptr_array_add(paths, *file);
    guint count = paths->len;
    g_ptr_array_add(paths, NULL);
    g_autoptr(FileQueue) queue = file_queue_new((char **)paths->pdata, &collector->launch->scratch);
    g_autoptr(Rewriter) rewriter = rewriter_new(collector->plan->name_sites ? count : 0);
    for (guint i = 0; i < count; i++)
        take_file(collector, queue, rewriter, paths->pdata[i]);
}

struct leftover {
    struct found_record record;
    struct process process;
};

static bool is_command(const struct launch *launch, const struct found_record *record)
{
    return record->entry.id.pid == launch->pid && record_is_local(record);
}

/* A process with no /proc does not know when it began. */
static bool is_older(const struct collector *collector, const struct found_record *record)
{
    int64_t ticks = record->entry.id.start_ticks;
    return ticks && ticks < collector->start_ticks;
}

static bool read_leftover(struct launch *launch, const struct found_record *record,
                          struct recovered *found, GError **error)
{
    if (record->alive)
        return record_read(record, RECORD_WHOLE, &launch->scratch, found, error);
    struct observed observed = lookout_last_seen(launch->lookout, record);
    if (is_command(launch, record)) {
        observed.is_its_end = true;
        observed.time_ns = launch->end_ns;
        /* The kernel's figure also covers the images before an exec. */
        if (record_read(record, RECORD_WITHOUT_SITES, &launch->scratch, found, NULL) &&
            found->process.image == 0)
            observed.memory.max_rss_bytes =
                MAX(observed.memory.max_rss_bytes, launch->max_rss_bytes);
    }
    return record_read_as(record, &observed, RECORD_WHOLE, &launch->scratch, found, error);
}

/* Returns an array of struct leftover: the records of this launch that still exist. */
static GArray *find_leftovers(struct collector *collector)
{
    struct launch *launch = collector->launch;
    GArray *leftovers = g_array_new(FALSE, FALSE, sizeof(struct leftover));
    g_autoptr(GArray) records = lookout_records(launch->lookout);
    FOR_EACH_ITEM (const struct found_record, record, records) {
        if (is_older(collector, record))
            continue;
        struct recovered found;
        g_autoptr(GError) error = NULL;
        if (!read_leftover(launch, record, &found, &error)) {
            if (!record->entry.replaced &&
                (is_command(launch, record) ||
                 (record_is_of_run(record, &launch->run) && !record_is_given_up(record))))
                note_add(launch->unmeasured, "%s", error->message);
        } else if (g_strcmp0(found.output_folder, launch->absolute_folder) == 0 &&
                   is_ours(collector, &found.process)) {
            g_array_append_vals(leftovers, &((struct leftover){*record, found.process}), 1);
        }
    }
    return leftovers;
}

/* Returns the records of the processes that may be this launch's and are running. */
static GArray *find_survivors(const struct collector *collector)
{
    GArray *survivors = lookout_records(collector->launch->lookout);
    for (guint i = survivors->len; i-- > 0;) {
        const struct found_record *record = &g_array_index(survivors, struct found_record, i);
        bool belongs = record->alive && !is_older(collector, record) &&
                       record_is_of_run(record, &collector->launch->run);
        /* What exec left in a pid namespace is saved, and only we can see that it has ended. */
        bool is_spent =
            belongs && record->entry.replaced && !record_is_local(record) && !record->visible.pid;
        if (is_spent)
            record_remove(record);
        if (!belongs || is_spent)
            g_array_remove_index_fast(survivors, i);
    }
    return survivors;
}

static void wait_a_moment_for(const GArray *survivors)
{
    int steps = 0;
    FOR_EACH_ITEM (const struct found_record, record, survivors)
        for (; steps < GRACE_STEPS && record_is_alive(record); steps++)
            g_usleep(GRACE_STEP_MICROSECONDS);
}

static bool any_works_here(const GArray *survivors)
{
    FOR_EACH_ITEM (const struct found_record, record, survivors) {
        g_autofree char *link = g_strdup_printf("/proc/%d/cwd", record->visible.pid);
        if (lead_to_one_file(".", link))
            return true;
    }
    return false;
}

/* Scripts look for the folder as soon as we return, so it waits only for those who would see it. */
static void end_run(struct collector *collector)
{
    struct launch *launch = collector->launch;
    g_autoptr(GArray) survivors = find_survivors(collector);
    wait_a_moment_for(survivors);
    AUTO_STAGING struct staging staging = STAGING_OF(&launch->run);
    struct publication result =
        run_leave(&staging, collector->plan->private_folder || !any_works_here(survivors));
    if (result.is_waiting)
        launch->staging_folder = g_strdup(result.elsewhere);
    if (result.error) {
        say("cannot save the run's profiles in %s: %s; they are in %s", launch->folder,
            g_strerror(-result.error), result.elsewhere);
        take_new_files(collector, launch->folder);
        g_free(launch->folder);
        launch->folder = g_strdup(result.elsewhere);
    }
}

static void salvage(struct collector *collector, struct leftover *leftover)
{
    struct launch *launch = collector->launch;
    struct process *process = &leftover->process;
    if (is_command(launch, &leftover->record))
        process_set_ending(process, launch->wait_status);
    lookout_complete(launch->lookout, process, &launch->scratch);
    name_sites(collector, process);
    char path[PATH_MAX];
    g_autoptr(GError) error = NULL;
    const char *folder = launch->staging_folder ? launch->staging_folder : launch->folder;
    bool saved = record_retire(&leftover->record, process, folder, path, &error);
    if (!saved)
        say("%s", error->message);
    add_process(collector, process, saved ? path : NULL);
}

/* The oldest comes first: in a server, that is the parent of the rest. */
static void add_running(struct launch *launch, const struct leftover *leftover)
{
    const struct process *first = (struct process *)launch->running->data;
    bool is_oldest =
        launch->running->len == 0 || leftover->process.start_unix_ns < first->start_unix_ns;
    g_array_insert_val(launch->running, is_oldest ? 0 : launch->running->len, leftover->process);
    if (is_oldest)
        launch->running_pid = record_pid(&leftover->record);
}

static void take_leftover(struct collector *collector, struct leftover *leftover)
{
    g_autofree char *key = image_key(&leftover->process);
    bool saved = leftover->record.entry.replaced || g_hash_table_contains(collector->images, key);
    if (leftover->record.alive && !saved)
        add_running(collector->launch, leftover);
    else if (!leftover->record.alive && saved)
        record_remove(&leftover->record);
    else if (!saved)
        salvage(collector, leftover);
}

void launch_collect(const struct launch_plan *plan, struct launch *launch, char **older,
                    int64_t start_ticks)
{
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct collector collector = {plan, launch, start_ticks, processes, seen, images, 0};
    for (; older && *older; older++)
        g_hash_table_add(seen, g_strdup(*older));
    launch->folder_is_shared = g_hash_table_size(seen) > 0;

    end_run(&collector);
    /* Records first: a process saves its profile before it removes its record, so none is missed.
     */
    g_autoptr(GArray) leftovers = find_leftovers(&collector);
    take_new_files(&collector, launch->folder);
    FOR_EACH_ITEM (struct leftover, leftover, leftovers)
        take_leftover(&collector, leftover);

    g_autoptr(GError) error = NULL;
    if (!profile_from_processes(processes, &launch->scratch, &launch->profile, &error))
        note_add(launch->unmeasured, "%s", error->message);
    account_for_endings(launch);
}
