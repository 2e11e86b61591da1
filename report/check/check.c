#include "report/check/check.h"

#include "report/analysis/suppressions.h"
#include "report/check/baseline.h"
#include "report/check/budget.h"
#include "report/check/comments.h"
#include "report/check/coverage.h"
#include "report/check/lines.h"
#include "report/input/text_file.h"
#include "report/output.h"
#include "stats/strings.h"

#include <errno.h>
#include <unistd.h>

enum { STEADY_RUNS = 5, NOISY_RUNS = 20, CONFIRMING_RUNS = 10 };

static bool read_budget(struct check *check, GError **error)
{
    const char *path = check->plan.budget_path;
    g_autoptr(GString) text = text_file_read(path, MAX_CHECK_FILE_BYTES, error);
    if (!text)
        return false;
    check->budget = budget_parse(text->str, text->len, error);
    return check->budget || fail_within(error, "%s: ", path);
}

static bool read_baseline(struct check *check, GError **error)
{
    const char *path = check->plan.baseline_path;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return fail(error, "there is no baseline %s; record it with --update", path);
    g_autoptr(GString) text = text_file_read(path, MAX_CHECK_FILE_BYTES, error);
    if (!text)
        return false;
    g_autoptr(GError) fault = NULL;
    check->baseline = baseline_parse(text->str, text->len, &fault);
    bool replaceable = baseline_recognise(text->str, text->len);
    if (check->baseline || (check->plan.update && replaceable))
        return true;
    if (check->plan.update)
        return fail(error, "%s is not a heaptally baseline, and will not be overwritten", path);
    return fail(error, "%s: %s%s", path, fault->message,
                replaceable ? "; --update records it afresh" : "");
}

/* Before the runs, which may be long. */
static bool open_for_update(struct check *check, GError **error)
{
    const char *path = check->plan.baseline_path;
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK | X_OK) != 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    return !g_file_test(path, G_FILE_TEST_EXISTS) || read_baseline(check, error);
}

static bool read_criteria(struct check *check, GError **error)
{
    struct check_plan *plan = &check->plan;
    if (plan->budget_path && !read_budget(check, error))
        return false;
    if (plan->baseline_path && !(plan->update ? open_for_update : read_baseline)(check, error))
        return false;
    plan->runs.with_functions = plan->update;
    plan->runs.scanned |= (check->baseline && check->baseline->has[METRIC_LOST]) ||
                          (check->budget && budget_limits(check->budget, METRIC_LOST));
    FOR_EACH_METRIC (metric, check)
        if (check->baseline && !check->baseline->has[metric] && metric != METRIC_LOST &&
            !plan->update && !plan->tolerances.of[metric].is_off)
            note_add(check->runs->notes,
                     "the baseline has no %s, so that is not gated; --update records it",
                     metric_rows[metric].key);
    if (plan->runs.scanned)
        g_setenv("HEAPTALLY_LEAKS", "1", TRUE);
    else if (plan->suppression_paths.count > 0)
        return fail(error, "--suppressions needs --leaks");
    suppressions_pass_on(&plan->suppression_paths);
    plan->runs.suppressions = suppressions_load(&plan->suppression_paths, error);
    return plan->runs.suppressions;
}

static bool judge(struct check *check, const struct figures *baseline, bool is_final,
                  GError **error)
{
    const struct criteria criteria = {baseline, check->budget, check->plan.tolerances};
    GArray *findings = findings_new(check->runs->figures, &criteria, is_final, error);
    if (!findings)
        return fail_within(error, "%s: ", check->plan.budget_path);
    g_array_unref(check->verdict.findings);
    check->verdict.findings = findings;
    return true;
}

static bool add_run(struct check *check, GError **error)
{
    const struct criteria criteria = {check->plan.update ? NULL : check->baseline, check->budget,
                                      check->plan.tolerances};
    return runs_add(check->runs, error) &&
           criteria_are_measured(&criteria, &check->runs->latest.profile, error);
}

static enum check_status compare(struct check *check, GError **error)
{
    int64_t most_runs = check->plan.most_runs ? check->plan.most_runs : CONFIRMING_RUNS;
    do {
        if (!add_run(check, error))
            return CHECK_NOT_MEASURED;
        if (!judge(check, check->baseline, check->runs->count >= most_runs, error))
            return CHECK_WRONG_CALL;
        if (findings_failing(check->verdict.findings))
            return CHECK_FAILED;
    } while (findings_from(check->verdict.findings, OUTCOME_UNCONFIRMED));
    return CHECK_PASSED;
}

static int64_t runs_to_record(const struct check *check)
{
    if (check->plan.most_runs)
        return check->plan.most_runs;
    FOR_EACH_FINDING (finding, check->verdict.findings)
        if (finding->unsteady || finding->scope->threaded)
            return NOISY_RUNS;
    return STEADY_RUNS;
}

/* An unchanged baseline is left alone, with whatever line endings its checkout gave it. */
static bool save_baseline(struct check *check, GError **error)
{
    g_autofree char *text = baseline_text(check->runs->figures);
    g_autofree char *old_text = check->baseline ? baseline_text(check->baseline) : NULL;
    bool unchanged = g_strcmp0(text, old_text) == 0;
    check->verdict.baseline_action = unchanged ? BASELINE_UNCHANGED : BASELINE_WRITTEN;
    if (unchanged)
        return true;
    g_autoptr(GString) old_file =
        check->baseline ? text_file_read(check->plan.baseline_path, MAX_CHECK_FILE_BYTES, NULL)
                        : NULL;
    g_autofree char *commented = comments_carry_over(old_file ? old_file->str : "", text);
    if (strlen(commented) > MAX_CHECK_FILE_BYTES)
        return fail(error, "the baseline would be larger than %s; use --stacks=none",
                    as_bytes(MAX_CHECK_FILE_BYTES).text);
    struct output output;
    if (!output_open(&output, check->plan.baseline_path, NULL, MODE_SHARED, error))
        return false;
    write_text(&output.writer, commented);
    return output_close(&output, error);
}

/* Judged against themselves, the figures show which are unsteady, and the budget still applies. */
static enum check_status record(struct check *check, GError **error)
{
    struct runs *runs = check->runs;
    do {
        if (!add_run(check, error))
            return CHECK_NOT_MEASURED;
        if (!judge(check, runs->figures, true, error))
            return CHECK_WRONG_CALL;
        if (findings_failing(check->verdict.findings)) {
            note_add(runs->notes, "a run that is over budget is not recorded");
            return CHECK_FAILED;
        }
    } while (runs->count < runs_to_record(check));
    baseline_stabilize(runs->figures, check->baseline, &check->plan.tolerances);
    const struct criteria criteria = {runs->figures, NULL, check->plan.tolerances};
    g_array_unref(check->verdict.findings);
    check->verdict.findings = findings_new(runs->figures, &criteria, true, NULL);
    return save_baseline(check, error) ? CHECK_PASSED : CHECK_WRONG_CALL;
}

/* What make spends on a variable, with some to spare. */
enum { ALLOCATIONS_PER_VARIABLE = 8, BYTES_PER_VARIABLE = 512 };

static bool environment_could_explain(const GArray *findings)
{
    FOR_EACH_FINDING (finding, findings) {
        int64_t each = metric_rows[finding->metric].unit == UNIT_COUNT ? ALLOCATIONS_PER_VARIABLE
                                                                       : BYTES_PER_VARIABLE;
        int64_t most = each * g_strv_length(environ) * finding->scope->processes;
        if (finding_fails(finding) &&
            (finding->outcome != OUTCOME_GREW || finding->metric >= COST_METRICS ||
             finding->value - finding->recorded.high > most))
            return false;
    }
    return true;
}

static void explain(struct check *check)
{
    struct verdict *verdict = &check->verdict;
    struct runs *runs = check->runs;
    const struct profile *profile = &runs->latest.profile;
    if (verdict->status == CHECK_FAILED) {
        g_autoptr(Blames) blames = runs_blames(runs);
        culprits_find(verdict->findings, profile, blames, check->baseline);
        if (!runs->plan->clean_environment && environment_could_explain(verdict->findings))
            note_add(runs->notes, "a program that copies its environment can grow this much with "
                                  "more variables; to rule that out, record with --clean-env");
    }
    if (profile->processes.count > 0 && (verdict->status == CHECK_FAILED || check->plan.folder))
        verdict->kept_folder = runs_keep(runs, check->plan.folder);
}

void check_run(struct check *check)
{
    struct verdict *verdict = &check->verdict;
    check->runs = runs_new(&check->plan.runs);
    *verdict = (struct verdict){.status = CHECK_WRONG_CALL,
                                .program = printable(base_name(check->plan.runs.command[0])),
                                .findings = g_array_new(FALSE, FALSE, sizeof(struct finding)),
                                .notes = g_ptr_array_new_with_free_func(g_free),
                                .baseline_path = check->plan.baseline_path};
    g_autoptr(GError) error = NULL;
    if (read_criteria(check, &error))
        verdict->status = check->plan.update ? record(check, &error) : compare(check, &error);
    if (check->runs->is_wrong_call)
        verdict->status = CHECK_WRONG_CALL;
    verdict->runs = check->runs->count;
    if (error) {
        verdict->problem = printable(error->message);
        g_array_set_size(verdict->findings, 0);
    }
    explain(check);
    FOR_EACH_POINTER (char, note, check->runs->notes)
        g_ptr_array_add(verdict->notes, printable(note));
}

void check_clear(struct check *check)
{
    g_free(check->verdict.program);
    g_free(check->verdict.problem);
    g_free(check->verdict.kept_folder);
    g_array_unref(check->verdict.findings);
    g_ptr_array_unref(check->verdict.notes);
    runs_free(check->runs);
    g_clear_pointer(&check->plan.runs.suppressions, g_ptr_array_unref);
    g_clear_pointer(&check->budget, g_array_unref);
    g_clear_pointer(&check->baseline, figures_free);
}
