#include "report/gate/gate.h"

#include "report/cli/output.h"
#include "report/gate/baseline.h"
#include "report/gate/budget.h"
#include "report/gate/coverage.h"
#include "report/gate/lines.h"
#include "report/input/text_file.h"
#include "report/leaks/suppressions.h"
#include "stats/strings.h"

#include <errno.h>
#include <unistd.h>

enum { STEADY_RUNS = 5, NOISY_RUNS = 20, CONFIRMING_RUNS = 10 };

static bool read_budget(struct gate *gate, GError **error)
{
    const char *path = gate->plan.budget_path;
    g_autoptr(GString) text = text_file_read(path, MAX_GATE_FILE_BYTES, error);
    if (!text)
        return false;
    gate->budget = budget_parse(text->str, text->len, error);
    g_prefix_error(error, "%s: ", path);
    return gate->budget;
}

static bool read_baseline(struct gate *gate, GError **error)
{
    const char *path = gate->plan.baseline_path;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return fail(error, "there is no baseline %s; record it with --update", path);
    g_autoptr(GString) text = text_file_read(path, MAX_GATE_FILE_BYTES, error);
    if (!text)
        return false;
    g_autoptr(GError) fault = NULL;
    gate->baseline = baseline_parse(text->str, text->len, &fault);
    bool replaceable = baseline_recognise(text->str, text->len);
    if (gate->baseline || (gate->plan.update && replaceable))
        return true;
    if (gate->plan.update)
        return fail(error, "%s is not a heaptally baseline, and will not be overwritten", path);
    return fail(error, "%s: %s%s", path, fault->message,
                replaceable ? "; --update records it afresh" : "");
}

/* Before the runs, which may be long. */
static bool open_for_update(struct gate *gate, GError **error)
{
    const char *path = gate->plan.baseline_path;
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK | X_OK) != 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    return !g_file_test(path, G_FILE_TEST_EXISTS) || read_baseline(gate, error);
}

static bool read_standard(struct gate *gate, GError **error)
{
    struct gate_plan *plan = &gate->plan;
    if (plan->budget_path && !read_budget(gate, error))
        return false;
    if (plan->baseline_path && !(plan->update ? open_for_update : read_baseline)(gate, error))
        return false;
    plan->runs.with_functions = plan->update;
    plan->runs.scanned |= (gate->baseline && gate->baseline->scanned) ||
                          (gate->budget && budget_limits_leaks(gate->budget));
    if (plan->runs.scanned)
        g_setenv("HEAPTALLY_LEAKS", "1", TRUE);
    else if (plan->suppression_paths.count > 0)
        return fail(error, "--suppressions needs --leaks");
    plan->runs.suppressions = suppressions_load(&plan->suppression_paths, error);
    return plan->runs.suppressions;
}

static bool judge(struct gate *gate, const struct figures *baseline, bool is_final, GError **error)
{
    const struct standard standard = {baseline, gate->budget, gate->plan.tolerances};
    GArray *findings = findings_new(gate->runs->figures, &standard, is_final, error);
    if (!findings) {
        g_prefix_error(error, "%s: ", gate->plan.budget_path);
        return false;
    }
    g_array_unref(gate->verdict.findings);
    gate->verdict.findings = findings;
    return true;
}

static enum check_status compare(struct gate *gate, GError **error)
{
    int64_t most_runs = gate->plan.most_runs ? gate->plan.most_runs : CONFIRMING_RUNS;
    do {
        if (!runs_add(gate->runs, error))
            return CHECK_NOT_MEASURED;
        if (!judge(gate, gate->baseline, gate->runs->count >= most_runs, error))
            return CHECK_WRONG_CALL;
        if (findings_failing(gate->verdict.findings))
            return CHECK_FAILED;
    } while (findings_with(gate->verdict.findings, OUTCOME_UNCONFIRMED));
    return CHECK_PASSED;
}

static int64_t runs_to_record(const struct gate *gate)
{
    if (gate->plan.most_runs)
        return gate->plan.most_runs;
    FOR_EACH_FINDING (finding, gate->verdict.findings)
        if (finding->unsteady || finding->scope->threaded)
            return NOISY_RUNS;
    return STEADY_RUNS;
}

/* An unchanged baseline is left alone, with whatever line endings its checkout gave it. */
static bool save_baseline(struct gate *gate, GError **error)
{
    g_autofree char *text = baseline_text(gate->runs->figures);
    g_autofree char *old_text = gate->baseline ? baseline_text(gate->baseline) : NULL;
    bool unchanged = g_strcmp0(text, old_text) == 0;
    gate->verdict.baseline_action = unchanged ? BASELINE_UNCHANGED : BASELINE_WRITTEN;
    if (unchanged)
        return true;
    if (strlen(text) > MAX_GATE_FILE_BYTES)
        return fail(error, "the baseline would be larger than %s; use --stacks=none",
                    as_bytes(MAX_GATE_FILE_BYTES).text);
    struct output output;
    if (!output_open(&output, gate->plan.baseline_path, NULL, MODE_SHARED, error))
        return false;
    write_text(&output.writer, text);
    return output_close(&output, error);
}

/* Judged against themselves, the figures show which are unsteady, and the budget still applies. */
static enum check_status record(struct gate *gate, GError **error)
{
    struct runs *runs = gate->runs;
    do {
        if (!runs_add(runs, error))
            return CHECK_NOT_MEASURED;
        if (!judge(gate, runs->figures, true, error))
            return CHECK_WRONG_CALL;
        if (findings_failing(gate->verdict.findings)) {
            note_add(runs->notes, "a run that is over budget is not recorded");
            return CHECK_FAILED;
        }
    } while (runs->count < runs_to_record(gate));
    baseline_settle(runs->figures, gate->baseline, &gate->plan.tolerances);
    const struct standard standard = {runs->figures, NULL, gate->plan.tolerances};
    g_array_unref(gate->verdict.findings);
    gate->verdict.findings = findings_new(runs->figures, &standard, true, NULL);
    return save_baseline(gate, error) ? CHECK_PASSED : CHECK_WRONG_CALL;
}

/* What make spends on a variable, with some to spare. */
enum { ALLOCATIONS_PER_VARIABLE = 8, BYTES_PER_VARIABLE = 512 };

static bool environment_could_explain(const GArray *findings)
{
    FOR_EACH_FINDING (finding, findings) {
        int64_t each =
            finding->metric == METRIC_ALLOCATIONS ? ALLOCATIONS_PER_VARIABLE : BYTES_PER_VARIABLE;
        int64_t most = each * g_strv_length(environ) * finding->scope->processes;
        if (finding_fails(finding) &&
            (finding->outcome != OUTCOME_GREW || finding->metric == METRIC_LOST ||
             finding->value - finding->recorded.high > most))
            return false;
    }
    return true;
}

static void explain(struct gate *gate)
{
    struct verdict *verdict = &gate->verdict;
    struct runs *runs = gate->runs;
    const struct profile *profile = &runs->latest.profile;
    if (verdict->status == CHECK_FAILED) {
        g_autoptr(Blame) blame = runs_blame(runs);
        culprits_find(verdict->findings, profile, blame, gate->baseline);
        if (!runs->plan->clean_environment && environment_could_explain(verdict->findings))
            note_add(runs->notes, "a program that copies its environment can grow this much with "
                                  "more variables; to rule that out, record with --clean-env");
    }
    bool has_profile = runs->launched && profile->processes.count > 0;
    if (has_profile && (verdict->status == CHECK_FAILED || gate->plan.folder))
        verdict->kept_folder = runs_keep(runs, gate->plan.folder);
}

void gate_check(struct gate *gate)
{
    struct verdict *verdict = &gate->verdict;
    gate->runs = runs_new(&gate->plan.runs);
    *verdict = (struct verdict){.status = CHECK_WRONG_CALL,
                                .program = printable(base_name(gate->plan.runs.command[0])),
                                .findings = g_array_new(FALSE, FALSE, sizeof(struct finding)),
                                .notes = gate->runs->notes,
                                .baseline_path = gate->plan.baseline_path};
    g_autoptr(GError) error = NULL;
    if (read_standard(gate, &error))
        verdict->status = gate->plan.update ? record(gate, &error) : compare(gate, &error);
    verdict->runs = gate->runs->count;
    if (error) {
        verdict->problem = printable(error->message);
        g_array_set_size(verdict->findings, 0);
    }
    explain(gate);
}

void gate_clear(struct gate *gate)
{
    g_free(gate->verdict.program);
    g_free(gate->verdict.problem);
    g_free(gate->verdict.kept_folder);
    g_array_unref(gate->verdict.findings);
    runs_free(gate->runs);
    g_clear_pointer(&gate->plan.runs.suppressions, g_ptr_array_unref);
    g_clear_pointer(&gate->budget, g_array_unref);
    g_clear_pointer(&gate->baseline, figures_free);
}
