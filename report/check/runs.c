#include "report/check/runs.h"

#include "report/analysis/suppressions.h"
#include "report/analysis/symbols/symbols.h"
#include "report/check/measure.h"
#include "report/check/same_work.h"
#include "report/input/records.h"
#include "report/launch/relay.h"
#include "report/launch/start.h"
#include "stats/record/shortfall.h"
#include "stats/strings.h"
#include "stats/text/save.h"

#include <fnmatch.h>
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

#define NOT_MEASURED " was not measured: "
#define IGNORE_ADVICE "to gate the rest, leave it out with --ignore"

static const char *const shortfall_texts[SHORTFALL_COUNT] = {
#define X(name, text) [SHORTFALL_##name] = (text),
    SHORTFALLS(X)
#undef X
};

/* These leave every gated figure exact. Any other stops the check. */
static const bool is_harmless[SHORTFALL_COUNT] = {
    [SHORTFALL_PRIVATE_RECORD] = true,       [SHORTFALL_NAMES_SPILLED] = true,
    [SHORTFALL_ORIGINS_SHARED] = true,       [SHORTFALL_TRAFFIC_SPILLED] = true,
    [SHORTFALL_UNBALANCED_PHASE_END] = true, [SHORTFALL_UNBALANCED_TAG_END] = true,
    [SHORTFALL_UNBALANCED_TASK_END] = true,  [SHORTFALL_SITES_SPILLED] = true,
};

static bool is_ignored(const char *program, const struct repeated_text *ignored)
{
    return ANY(pattern, *ignored,
               fnmatch(*pattern, program, 0) == 0 || g_str_equal(*pattern, program));
}

static bool succeeded(const struct launch *launch, GError **error)
{
    if (launch->wait_status == 0)
        return true;
    g_autofree char *ending = launch_ending(launch);
    return fail(error, "%s %s", base_name(launch->program_path), ending);
}

static bool none_is_missing(const struct launch *launch, const struct repeated_text *ignored,
                            GError **error)
{
    FOR_EACH_POINTER (const char, sentence, launch->unmeasured) {
        const char *cause = strstr(sentence, NOT_MEASURED);
        if (!cause)
            return fail(error, "%s", sentence);
        g_autofree char *path = g_strndup(sentence, (size_t)(cause - sentence));
        if (!is_ignored(base_name(path), ignored))
            return fail(error, "%s%s%s", base_name(path), cause,
                        launch->command_measured ? "; " IGNORE_ADVICE : "");
    }
    FOR_EACH_ITEM (const struct process, process, launch->running)
        if (!is_ignored(process->program, ignored))
            return fail(error, "%s was still running when the command ended; wait for it or, %s",
                        process->program, IGNORE_ADVICE);
    return true;
}

static bool spoils_figures(const char *warning)
{
    for (int shortfall = 0; shortfall < SHORTFALL_COUNT; shortfall++)
        if (g_str_equal(warning, shortfall_texts[shortfall]))
            return !is_harmless[shortfall];
    return false;
}

static bool is_whole(const struct process *process, bool scanned, GPtrArray *notes, GError **error)
{
    FOR_EACH (warning, process->warnings) {
        if (spoils_figures(*warning))
            return fail(error, "%s was not measured in full: %s", process->program, *warning);
        note_add(notes, "%s: %s", process->program, *warning);
    }
    if (scanned && process->state != PROCESS_REPLACED && !process->leaks.measured)
        return fail(error, "%s ended without a leak scan", process->program);
    if (scanned && process->leaks.incomplete)
        return fail(error, "the leak scan of %s is incomplete", process->program);
    if (process->state == PROCESS_KILLED)
        note_add(notes, "%s was killed, and counts up to that moment", process->program);
    if (process->totals.peak_error_bytes > 0)
        note_add(notes, "%s: its peak is not exact, and counts as the most that it can have been",
                 process->program);
    return true;
}

/* A check must never pass for want of figures. Takes the programs that match a pattern out of the
 * launch's profile, and fails unless the command succeeded and every other process was counted to
 * its end. Lesser faults are added to `notes`. */
static bool launch_is_covered(struct launch *launch, const struct repeated_text *ignored,
                              bool scanned, GPtrArray *notes, GError **error)
{
    if (!succeeded(launch, error) || !none_is_missing(launch, ignored, error))
        return false;
    size_t kept = 0;
    FOR_EACH (process, launch->profile.processes)
        if (!is_ignored(process->program, ignored))
            launch->profile.processes.rows[kept++] = *process;
    launch->profile.processes.count = kept;
    FOR_EACH (process, launch->profile.processes)
        if (!is_whole(process, scanned, notes, error))
            return false;
    return kept > 0 || fail(error, "every process was ignored, so nothing was measured");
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
