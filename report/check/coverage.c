#include "report/check/coverage.h"

#include "report/check/budget.h"
#include "stats/read/collect.h"
#include "stats/strings.h"

#include <fnmatch.h>

#define NOT_MEASURED " was not measured: "
#define IGNORE_ADVICE "to gate the rest, leave it out with --ignore"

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

bool launch_is_covered(struct launch *launch, const struct repeated_text *ignored, bool scanned,
                       GPtrArray *notes, GError **error)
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

static bool is_named(const char *name, const struct budget_line *line)
{
    g_autofree char *shown = printable(name);
    return budget_may_mean(line, shown);
}

/* Where /proc is hidden or forbidden, the kernel does not tell. */
static bool has_gated_rss(const struct criteria *criteria, const struct process *process,
                          GError **error)
{
    if (process_has_metric(process, METRIC_OWN_RSS))
        return true;
    bool is_gated = criteria->baseline && criteria->baseline->has[METRIC_OWN_RSS] &&
                    !criteria->tolerances.of[METRIC_OWN_RSS].is_off;
    if (criteria->budget)
        FOR_EACH_ITEM (const struct budget_line, line, criteria->budget)
            is_gated |= line->metric == METRIC_OWN_RSS &&
                        (line->kind == SCOPE_COMMAND || is_named(process->program, line));
    return !is_gated || fail(error,
                             "the RSS of %s cannot be read without /proc; to gate the rest, leave "
                             "it out of the budget and pass --tolerance max_rss=off",
                             process->program);
}

#define MAY_BE_OTHER(rows, line)                           \
    (ANY(row, rows, g_str_equal(row->name, OTHER_NAME)) && \
     !ANY(row, rows, is_named(row->name, line)))

/* A baseline gates "other" like any name, but a budget would miss what has gone there. */
static bool has_limited_names(const GArray *budget, const struct process *process, GError **error)
{
    const char *spilled = shortfall_texts[SHORTFALL_NAMES_SPILLED];
    if (!budget || !ANY(warning, process->warnings, g_str_equal(*warning, spilled)))
        return true;
    FOR_EACH_ITEM (const struct budget_line, line, budget)
        if ((line->kind == SCOPE_PHASE && MAY_BE_OTHER(process->phases, line)) ||
            (line->kind == SCOPE_TASK && MAY_BE_OTHER(process->tasks, line)))
            return fail(error, "%s \"%s\" cannot be told apart in %s: %s",
                        scope_kind_words[line->kind], line->name, process->program, spilled);
    return true;
}

bool criteria_are_measured(const struct criteria *criteria, const struct profile *profile,
                           GError **error)
{
    FOR_EACH (process, profile->processes)
        if (!has_gated_rss(criteria, process, error) ||
            !has_limited_names(criteria->budget, process, error))
            return false;
    return true;
}
