#include "report/check/reports.h"

#include "report/analysis/symbols/symbols.h"
#include "report/check/baseline.h"
#include "report/check/measure.h"
#include "report/diff/diff.h"
#include "report/formats/format.h"
#include "report/formats/page/page.h"
#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static struct cost highest_of(const struct scope *scope)
{
    int64_t values[METRICS];
    for (enum metric metric = 0; metric < METRICS; metric++)
        values[metric] = scope->of[metric].high;
    return cost_of_metrics(values);
}

static int32_t add_frame(struct call_sites *sites, const char *name, int32_t caller,
                         struct source_line *lines)
{
    size_t index = sites->nodes.count++;
    lines[index] = (struct source_line){.function = name, .file = ""};
    sites->locations.rows[sites->locations.count++] =
        (struct location_row){.lines = {&lines[index], 1}};
    sites->nodes.rows[index] = (struct node_row){(int32_t)index, caller};
    return (int32_t)index;
}

static bool add_sites(struct call_sites *sites, const struct figures *figures, enum scope_kind kind,
                      struct scratch *scratch)
{
    size_t count = 0;
    FOR_EACH_SCOPE (scope, figures)
        count += 1 + (size_t)g_tree_nnodes(scope->functions);
    struct source_line *lines = scratch_take(scratch, count, sizeof *lines);
    if (!lines || !LIST_RESERVE(sites->locations, scratch, count) ||
        !LIST_RESERVE(sites->nodes, scratch, count) || !LIST_RESERVE(sites->rows, scratch, count) ||
        !LIST_RESERVE(sites->mapped_rows, scratch, count))
        return false;
    static struct module_row nameless = {.path = "", .build_id = ""};
    sites->modules.rows = &nameless;
    sites->modules.count = 1;
    FOR_EACH_SCOPE (scope, figures) {
        int32_t caller =
            scope->kind == kind ? add_frame(sites, scope->name, NO_NODE, lines) : NO_NODE;
        FOR_EACH_NODE (function, scope->functions) {
            const char *name = g_tree_node_key(function);
            const int64_t *values = g_tree_node_value(function);
            if (scope->kind == kind && explains(values, METRIC_PEAK))
                sites->rows.rows[sites->rows.count++] =
                    (struct site_row){add_frame(sites, name, caller, lines), NO_PHASE,
                                      .cost = cost_of_metrics(values)};
            else if (scope->kind == SCOPE_COMMAND && explains(values, METRIC_MAPPED_PEAK))
                sites->mapped_rows.rows[sites->mapped_rows.count++] =
                    (struct site_row){add_frame(sites, name, NO_NODE, lines), NO_PHASE,
                                      .cost.at_peak_bytes = values[METRIC_MAPPED_PEAK]};
        }
    }
    return true;
}

/* A process for each program. The first also carries the phases and the sites of them all. */
static bool make_profile(const struct figures *figures, enum scope_kind callers,
                         struct scratch *scratch, struct profile *profile)
{
    size_t count = (size_t)g_tree_nnodes(figures->scopes);
    if (!LIST_RESERVE(profile->processes, scratch, count))
        return false;
    struct process *first = profile->processes.rows;
    if (!LIST_RESERVE(first->phases, scratch, count))
        return false;
    first->program = "";
    first->sites.mode = STACKS_ALL;
    FOR_EACH_SCOPE (scope, figures) {
        struct cost cost = highest_of(scope);
        if (scope->kind == SCOPE_PHASE)
            first->phases.rows[first->phases.count++] =
                (struct phase_row){scope->name, cost, .peak_bytes = cost.at_peak_bytes};
        if (scope->kind != SCOPE_PROGRAM)
            continue;
        struct process *process = &profile->processes.rows[profile->processes.count++];
        process->program = scope->name;
        process->state = PROCESS_EXITED;
        process->rank = NO_RANK;
        process->sites.mode = STACKS_ALL;
        process->totals = (struct totals){.allocations = cost.allocations,
                                          .allocated_bytes = cost.allocated_bytes,
                                          .live_bytes = cost.live_bytes,
                                          .peak_bytes = cost.at_peak_bytes};
        process->mapped = (struct mapped){figures->has[METRIC_MAPPED_PEAK],
                                          .peak_bytes = scope->of[METRIC_MAPPED_PEAK].high,
                                          .resident_bytes = NOT_READ};
        process->own_rss = (struct own_rss){figures->has[METRIC_OWN_RSS],
                                            .peak_bytes = scope->of[METRIC_OWN_RSS].high};
    }
    /* A baseline that was cut down by hand may have no program. */
    profile->processes.count = MAX(profile->processes.count, 1);
    return add_sites(&first->sites, figures, callers, scratch);
}

/* A baseline has functions but no stacks, so both sides of the diff are given the same coarse ones:
 * a function, called by its phase or, in a process tree, by its program. */
static void write_diff(struct writer *out, const struct check *check,
                       const struct page_verdict *verdict)
{
    g_autoptr(Blames) blames = runs_blames(check->runs);
    g_autoptr(Figures) now =
        figures_measure(&check->runs->latest.profile, blames, check->baseline->has[METRIC_LOST]);
    /* As it would be recorded, so that small functions and noise do not show as changes. */
    baseline_stabilize(now, check->baseline, &check->plan.tolerances);
    enum scope_kind callers =
        has_one_program(now) || has_one_program(check->baseline) ? SCOPE_PHASE : SCOPE_PROGRAM;
    AUTO_RELEASED struct scratch scratch = {0};
    struct profile old;
    struct profile new;
    if (make_profile(check->baseline, callers, &scratch, &old) &&
        make_profile(now, callers, &scratch, &new)) {
        bool peak_grew = false;
        FOR_EACH_FINDING (finding, check->verdict.findings)
            peak_grew |= finding->outcome == OUTCOME_GREW && finding->metric == METRIC_PEAK &&
                         finding->scope->kind == SCOPE_COMMAND;
        const struct site_options options = {.sort =
                                                 1 + (peak_grew ? METRIC_PEAK : METRIC_ALLOCATED)};
        g_autoptr(Diff) diff = diff_new(&old, &new, &options);
        diff_write_page(out, diff, verdict);
    } else {
        out->error = -ENOMEM;
    }
}

/* The verdict, above the diff of the baseline and the latest run or, without a baseline, above that
 * run's own page. If nothing was judged it stands alone, so that no earlier page remains. */
static void write_page(struct writer *out, const struct check *check)
{
    enum { MOST_STORIES = 20 };
    g_autofree char *headline = verdict_headline(&check->verdict);
    g_autoptr(GPtrArray) stories = g_ptr_array_new_with_free_func(g_free);
    const struct page_verdict verdict = {headline, check->verdict.status == CHECK_PASSED, stories};
    if (check->verdict.problem) {
        struct json_writer json = page_begin(out, "verdict", METRIC_PEAK, &verdict);
        page_end(&json);
        return;
    }
    g_autoptr(GPtrArray) worst = findings_worst_first(check->verdict.findings);
    int failing = findings_failing(check->verdict.findings);
    for (int i = 0; i < MIN(failing, MOST_STORIES); i++)
        g_ptr_array_add(stories, finding_story(worst->pdata[i]));
    if (failing > MOST_STORIES)
        g_ptr_array_add(stories, g_strdup_printf("and %d more", failing - MOST_STORIES));
    if (check->baseline) {
        write_diff(out, check, &verdict);
        return;
    }
    struct profile *profile = &check->runs->latest.profile;

    profile_resolve(&check->runs->latest.profile, &check->runs->latest.scratch);
    if (!check->verdict.show_arguments)
        profile_hide_arguments(profile);
    format_html(profile,
                &(struct format_options){.sites = &check->plan.runs.sites, .verdict = &verdict},
                out);
}

/* `format` is NULL for the page, which takes more than the verdict. */
static bool save(const char *path, verdict_format *format, const struct check *check,
                 GError **error)
{
    if (!path)
        return true;
    const char *inputs[] = {check->plan.baseline_path ? check->plan.baseline_path : "",
                            check->plan.budget_path ? check->plan.budget_path : "", NULL};
    struct output output;
    if (!output_open(&output, path, (char *const *)inputs, MODE_SHARED, error))
        return false;
    if (format)
        format(&output.writer, &check->verdict);
    else
        write_page(&output.writer, check);
    return output_close(&output, error);
}

/* The summary is appended to, since one step may hold several checks. Each leaves half of the
 * room for what follows. */
static bool tell_github(const struct check *check, GError **error)
{
    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    if (!save("-", verdict_write_annotations, check, error))
        return false;
    if (!path || !*path)
        return true;
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, MODE_SHARED);
    if (fd < 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    struct output output;
    int64_t room = larger(MOST_SUMMARY_BYTES - larger(lseek(fd, 0, SEEK_END), 0), 0);
    if (!verdict_write_markdown_within(output_to_open_file(&output, fd, path), &check->verdict,
                                       (size_t)room / 2))
        say("the summary of this step is nearly %s, so this check is left out of it",
            as_bytes(MOST_SUMMARY_BYTES).text);
    return output_close(&output, error);
}

bool reports_save(const struct report_requests *wanted, const struct check *check, GError **error)
{
    return save(wanted->junit, verdict_write_junit, check, error) &&
           save(wanted->markdown, verdict_write_markdown, check, error) &&
           save(wanted->json, verdict_write_json, check, error) &&
           save(wanted->html, NULL, check, error) && (!wanted->github || tell_github(check, error));
}
