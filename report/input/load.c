#include "report/input/load.h"

#include "report/input/file_queue.h"
#include "report/input/staged.h"
#include "report/output.h"
#include "report/progress.h"
#include "stats/sort.h"
#include "stats/text/profile_json.h"
#include "stats/text/units.h"

#include <errno.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool list_folder(const char *folder, const GRegex *pattern, GPtrArray *files)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_regex_match(pattern, name, 0, NULL))
            g_ptr_array_add(files, g_build_filename(folder, name, NULL));
    return listing != NULL;
}

GStrv profiles_in(const char *folder, enum profile_kinds kinds, GError **error)
{
    static const char *const patterns[] = {
        [FINAL_ONLY] = "^[^.].*\\.[0-9]+\\.json$",
        [WITH_SNAPSHOTS] = "^[^.].*\\.[0-9]+(\\.snapshot-[0-9]+)?\\.json$",
    };
    g_autoptr(GRegex) pattern = g_regex_new(patterns[kinds], G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) staging = staging_folders_for(folder);
    GPtrArray *files = g_ptr_array_new();
    if (!list_folder(folder, pattern, files) && (errno != ENOENT || !*staging)) {
        fail(error, "cannot read %s: %s", folder, g_strerror(errno));
        g_ptr_array_unref(files);
        return NULL;
    }
    for (char **other = staging; *other; other++)
        list_folder(*other, pattern, files);
    g_ptr_array_sort(files, by_name);
    g_ptr_array_add(files, NULL);
    return (GStrv)g_ptr_array_free(files, FALSE);
}

static bool add_folder(GStrvBuilder *files, const char *folder, GError **error)
{
    g_auto(GStrv) found = profiles_in(folder, FINAL_ONLY, error);
    if (!found)
        return false;
    g_strv_builder_addv(files, (const char **)found);
    return *found || fail(error,
                          "%s holds no final profile, NAME.PID.json; to read a snapshot or a "
                          "renamed profile, name its file",
                          folder);
}

static bool add_path(GStrvBuilder *files, const char *path, GError **error)
{
    bool is_absent = strcmp(path, "-") != 0 && !g_file_test(path, G_FILE_TEST_EXISTS);
    g_auto(GStrv) staging = is_absent ? staging_folders_for(path) : NULL;
    if ((staging && *staging) || (strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR)))
        return add_folder(files, path, error);
    g_autofree char *staged = is_absent ? staged_file_for(path) : NULL;
    g_strv_builder_add(files, staged ? staged : path);
    return true;
}

GStrv profile_files(char *const *paths, GError **error)
{
    staged_publish_abandoned();
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (; *paths; paths++)
        if (!add_path(files, *paths, error))
            return NULL;
    return g_strv_builder_end(files);
}

/* Equal only for two copies of one process at one moment. */
static int by_start(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;
    const int order[] = {
        descending(b->start_unix_ns, a->start_unix_ns),
        g_strcmp0(a->host, b->host),
        descending(b->rank, a->rank),
        descending(b->pid, a->pid),
        descending(b->image, a->image),
        descending(b->duration_ns, a->duration_ns),
        descending(b->snapshot, a->snapshot),
        memcmp(&a->totals, &b->totals, sizeof a->totals),
    };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (order[i])
            return order[i];
    return 0;
}

bool profile_from_processes(GArray *processes, struct scratch *scratch, struct profile *profile,
                            GError **error)
{
    if (!LIST_RESERVE(profile->processes, scratch, processes->len))
        return fail(error, "the profiles do not fit in memory");
    g_array_sort(processes, by_start);
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = &g_array_index(processes, struct process, i);
        if (i == 0 || by_start(process - 1, process) != 0)
            profile->processes.rows[profile->processes.count++] = *process;
    }
    return true;
}

bool process_is_superseded(const struct profile *profile, const struct process *process)
{
    const struct process *later = process + 1;
    return process->state == PROCESS_RUNNING &&
           later < profile->processes.rows + profile->processes.count &&
           later->start_unix_ns == process->start_unix_ns && later->pid == process->pid &&
           later->image == process->image && g_strcmp0(later->host, process->host) == 0;
}

void profile_drop_superseded(struct profile *profile)
{
    size_t kept = 0;
    FOR_EACH (process, profile->processes) {
        if (!process_is_superseded(profile, process))
            profile->processes.rows[kept++] = *process;
    }
    profile->processes.count = kept;
}

/* With `faults`, a file that is there but cannot be read adds its GError to them. */
static bool read_files(char *const *files, struct scratch *scratch, GArray *processes,
                       GPtrArray *faults, GError **error)
{
    g_autoptr(FileQueue) queue = file_queue_new(files, scratch);
    bool done = true;
    struct progress progress = progress_begin("Reading profiles", g_strv_length((char **)files));
    for (size_t i = 0; done && files[i]; i++) {
        progress_show(&progress, i);
        guint earlier = processes->len;
        GError *fault = NULL;
        if (file_queue_read(queue, processes, &fault))
            continue;
        g_array_set_size(processes, earlier);
        done = faults && !scratch->exhausted &&
               g_file_test(files[i], G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
        if (done)
            g_ptr_array_add(faults, fault);
        else
            g_propagate_error(error, fault);
    }
    progress_end(&progress);
    return done;
}

/* The warning goes with the figures, to a reader who never sees stderr. */
static void mention_faults(const GPtrArray *faults, struct profile *profile,
                           struct scratch *scratch)
{
    FOR_EACH_POINTER (const GError, fault, faults)
        say("%s; it is left out", fault->message);
    g_autofree char *text =
        g_strdup_printf("%u profile%s beside this one could not be read, and %s left out.",
                        faults->len, plural(faults->len), faults->len == 1 ? "is" : "are");
    process_add_warning(profile->processes.rows, text, scratch);
}

bool profile_load_readable(char *const *paths, struct scratch *scratch, struct profile *profile,
                           bool *is_whole, GError **error)
{
    g_auto(GStrv) files = profile_files(paths, error);
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    if (!files || !read_files(files, scratch, processes, is_whole ? faults : NULL, error))
        return false;
    if (faults->len > 0 && processes->len == 0)
        return fail(error, "%s", ((const GError *)faults->pdata[0])->message);
    if (!profile_from_processes(processes, scratch, profile, error))
        return false;
    if (is_whole && faults->len > 0) {
        mention_faults(faults, profile, scratch);
        *is_whole = false;
    }
    return true;
}

bool profile_load(char *const *paths, struct scratch *scratch, struct profile *profile,
                  GError **error)
{
    return profile_load_readable(paths, scratch, profile, NULL, error);
}

bool profile_write_all(const char *path, const struct profile *profile, GError **error)
{
    struct output output;
    if (!output_open(&output, path, NULL, MODE_PRIVATE, error))
        return false;
    AUTO_RELEASED struct scratch scratch = {0};
    profile_write_json(&output.writer, profile, &scratch);
    return output_close(&output, error);
}

bool profile_write_file(const char *path, struct process *process, GError **error)
{
    return profile_write_all(path, &(struct profile){{process, 1}}, error);
}
