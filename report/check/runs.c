#include "report/check/runs.h"

#include "report/analysis/suppressions.h"
#include "report/analysis/symbols/symbols.h"
#include "report/check/coverage.h"
#include "report/check/measure.h"
#include "report/check/same_work.h"
#include "report/input/records.h"
#include "report/launch/relay.h"
#include "report/launch/start.h"
#include "stats/text/save.h"

#include <sys/wait.h>
#include <unistd.h>

struct runs *runs_new(const struct runs_plan *plan)
{
    struct runs *runs = g_new(struct runs, 1);
    *runs = (struct runs){.plan = plan,
                          .notes = g_ptr_array_new_with_free_func(g_free),
                          .work = g_array_new(FALSE, FALSE, sizeof(struct work)),
                          .input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    return runs;
}

void runs_free(struct runs *runs)
{
    launch_clear(&runs->latest);
    g_clear_pointer(&runs->figures, figures_free);
    g_ptr_array_unref(runs->notes);
    g_array_unref(runs->work);
    g_clear_pointer(&runs->phases, phase_server_stop);
    symbols_forget();
    g_free(runs);
}

/* A command that is asked to stop may do so early and with success, which is no improvement. */
static bool is_undisturbed(GError **error)
{
    return !relay_was_interrupted() || fail(error, "the check was interrupted by a signal");
}

static void restore_signals(G_GNUC_UNUSED void *data)
{
    relay_undo();
}

static bool prepare(const char *script, GError **error)
{
    const char *words[] = {"/bin/sh", "-c", script, NULL};
    GPid child;
    relay_begin();
    bool started = g_spawn_async(NULL, (char **)words, NULL,
                                 G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                                 restore_signals, NULL, &child, error);
    int wait_status = 0;
    if (started) {
        relay_until_exit(child, NULL, NULL);
        waitpid(child, &wait_status, 0);
    }
    relay_end();
    return started && is_undisturbed(error) &&
           (wait_status == 0 || fail(error, "the --prepare command failed"));
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}

static GStrv few_variables(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (g_regex_match_simple("^((PATH|HOME|TMPDIR)=|LD_|HEAPTALLY_)", *variable, G_REGEX_RAW,
                                 0))
            g_strv_builder_add(kept, *variable);
    return g_strv_builder_end(kept);
}

/* The profiles go to a folder that the command does not look at, with a name of one length. */
static bool launch(struct runs *runs, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("heaptally-check-XXXXXX", error);
    if (!folder)
        return false;
    if (runs->input_offset >= 0)
        lseek(STDIN_FILENO, runs->input_offset, SEEK_SET);
    const struct launch_plan plan = {runs->plan->command, folder, .private_folder = true,
                                     .repeatable = true};
    char **inherited = environ;
    g_auto(GStrv) few = runs->plan->clean_environment ? few_variables() : NULL;
    environ = few ? few : inherited;
    bool started = launch_run(&plan, &runs->latest, error);
    environ = inherited;

    remove_folder(folder);
    return started && is_undisturbed(error);
}

struct blames *runs_blames(struct runs *runs)
{
    profile_resolve(&runs->latest.profile, &runs->latest.scratch);
    return blames_new(&runs->latest.profile, runs->plan->sites);
}

static bool repeats_earlier(struct runs *runs, const struct figures *run, GError **error)
{
    g_autoptr(GError) difference = NULL;
    if (has_same_scopes(runs->figures, run, runs->count, &difference) &&
        is_same_work((struct work *)runs->work->data, runs->count, &difference))
        return true;
    return fail(error,
                "the runs did not do the same work: %s. Undo each run with --prepare COMMAND, give "
                "input as a file and not a pipe, or use --runs 1",
                difference->message);
}

static void note_used_suppressions(struct runs *runs)
{
    g_autoptr(GArray) sums = suppressions_sum(&runs->latest.profile);
    FOR_EACH_ITEM (const struct suppression_row, row, sums)
        if (row->blocks > 0 && runs->count == 1)
            note_add(runs->notes, "the suppression %s set aside %s in %ld block%s", row->pattern,
                     as_bytes(row->bytes).text, row->blocks, plural(row->blocks));
}

static bool take_figures(struct runs *runs, GError **error)
{
    if (suppressions_are_due(runs->plan->suppressions, &runs->latest.profile)) {
        profile_resolve(&runs->latest.profile, &runs->latest.scratch);
        suppressions_apply(runs->plan->suppressions, &runs->latest.profile, &runs->latest.scratch);
        note_used_suppressions(runs);
    }
    g_autoptr(Blames) blames = runs->plan->with_functions ? runs_blames(runs) : NULL;
    g_autoptr(Figures) run = figures_measure(&runs->latest.profile, blames, runs->plan->scanned);
    struct work work;
    for (enum metric metric = 0; metric < METRICS; metric++)
        work.of[metric] = figures_find(run, SCOPE_COMMAND, "")->of[metric].high;
    g_array_append_val(runs->work, work);
    if (!runs->figures)
        runs->figures = g_steal_pointer(&run);
    else if (repeats_earlier(runs, run, error))
        figures_widen(runs->figures, run);
    else
        return false;
    return true;
}

bool runs_add(struct runs *runs, GError **error)
{
    const struct runs_plan *plan = runs->plan;
    launch_clear(&runs->latest);
    if (plan->prepare && !prepare(plan->prepare, error))
        return false;
    if (!runs->phases && !(runs->phases = phase_server_start(&plan->phase_patterns, false, error)))
        return false;
    runs->count++;
    if (launch(runs, error) &&
        launch_is_covered(&runs->latest, &plan->ignored, plan->scanned, runs->notes, error)) {
        runs->is_wrong_call = !phase_server_found_all(runs->phases, error);
        return !runs->is_wrong_call && take_figures(runs, error);
    }
    if (runs->count > 1)
        g_prefix_error(error, "in run %d%s, ", runs->count,
                       plan->prepare ? "" : ", with no --prepare command to undo the run before");
    return false;
}

char *runs_keep(struct runs *runs, const char *folder)
{
    g_autofree char *program = g_path_get_basename(runs->plan->command[0]);
    g_autofree char *kept =
        folder ? g_strdup(folder) : default_output_folder(program, runs->latest.pid);
    profile_resolve(&runs->latest.profile, &runs->latest.scratch);
    FOR_EACH (process, runs->latest.profile.processes) {
        char path[PATH_MAX];
        AUTO_RELEASED struct scratch scratch = {0};
        int cause = -profile_save(kept, process, &scratch, path);
        if (cause) {
            note_add(runs->notes, "cannot keep the profile in %s: %s", kept, g_strerror(cause));
            return NULL;
        }
    }
    return g_steal_pointer(&kept);
}
