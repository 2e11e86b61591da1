#include "report/formats/text/site_text.h"

#include "report/analysis/chosen_moment.h"
#include "report/analysis/processes.h"
#include "report/arrays.h"
#include "stats/strings.h"
#include "stats/text/paragraph.h"
#include "stats/text/site_summary.h"

enum { DETAIL_INDENT = 6 };

/* What every row of one ranking needs. */
struct listing {
    struct writer *out;
    const struct site_options *options;
    enum metric metric;
    const struct blame *blame;
    enum error_column column;
    bool has_marks;         /* so far */
    GPtrArray *unexplained; /* a frame with no name that was shown, for each module */
};

void write_frame(struct writer *out, const struct frame *frame, enum ink ink)
{
    g_autofree char *place = frame_place(frame);
    write_inked(out, ink, frame->name);
    write_text(out, *place ? "  " : "");
    write_inked(out, INK_FAINT, place);
}

void write_site_name(struct writer *out, const GArray *trace, enum site_grouping grouping)
{
    const struct frame *frame = g_array_index(trace, struct trace_step, 0).frame;
    if (grouping == GROUP_MODULE)
        write_inked(out, INK_STRONG, frame->module);
    else
        write_frame(out, frame, INK_STRONG);
    write_text(out, "\n");
}

static void write_share(struct writer *out, int64_t part, int64_t whole, bool marked)
{
    struct figure share = as_share(part, whole);
    write_format(out, "%s%s", marked ? "~" : "",
                 share.text + (marked ? strspn(share.text, "<>") : 0));
}

bool write_site_callers(struct writer *out, const GArray *trace, int64_t whole,
                        bool whole_is_marked, int indent)
{
    bool has_marks = false;
    for (guint i = 1; i < trace->len; i++) {
        const struct trace_step *step = &g_array_index(trace, struct trace_step, i);
        write_format(out, "%*s%s ", indent, "", step->distant ? "under" : "from");
        write_frame(out, step->frame, INK_PLAIN);
        bool marked = step->estimated && !whole_is_marked;
        if (step->value < whole || (marked && !has_marks)) {
            write_text(out, "  (");
            write_share(out, step->value, whole, marked);
            write_text(out, ")");
        }
        has_marks |= marked;
        write_text(out, "\n");
    }
    return has_marks;
}

void write_sites_heading(struct writer *out, const struct site_options *options, const char *order,
                         enum metric metric)
{
    static const char *const subjects[] = {
        [GROUP_FUNCTION] = "Functions", [GROUP_STACK] = "Stacks", [GROUP_MODULE] = "Modules"};
    write_text(out, "\n");
    write_ink(out, INK_STRONG);
    write_format(out, "%s%s %s %s", subjects[options->group],
                 options->of_mapped ? " that map memory," : "", order,
                 metric_rows[metric].site.phrase);
    write_text(out, options->phase ? ", born in phase " : "");
    write_escaped(out, options->phase);
    write_ink(out, INK_PLAIN);
    write_text(out, "\n");
}

void write_estimate_note(struct writer *out)
{
    write_format(out,
                 "~ is estimated from samples, %s one standard error; --stacks=all is exact.\n",
                 plus_or_minus(out->style));
}

static const char *mark(struct listing *listing, bool estimated)
{
    listing->has_marks |= estimated;
    return estimated ? "~" : "";
}

static void write_figure(struct listing *listing, const struct site_figures *figures)
{
    enum metric metric = listing->metric;
    listing->has_marks |= figures->estimated[metric];
    write_estimate(listing->out,
                   &(struct estimate){.figure = as_metric(metric, figures->value[metric]),
                                      .value = figures->value[metric],
                                      .error = error_of_variance(figures->variance[metric]),
                                      .whole = listing->blame->total.value[metric],
                                      .marked = figures->estimated[metric],
                                      .column = listing->column});
}

/* The figures that the ranking is not by. */
static void write_details(struct listing *listing, const struct site_figures *figures)
{
    struct writer *out = listing->out;
    const int64_t *value = figures->value;
    const bool *estimated = figures->estimated;
    write_format(out, "%*s", DETAIL_INDENT, "");
    write_ink(out, INK_FAINT);
    write_format(
        out, "%s%s in %s%s %s%s", mark(listing, estimated[METRIC_ALLOCATED]),
        as_bytes(value[METRIC_ALLOCATED]).text, mark(listing, estimated[METRIC_ALLOCATIONS]),
        as_short_count(value[METRIC_ALLOCATIONS]).text,
        listing->options->of_mapped ? "call" : "allocation", plural(value[METRIC_ALLOCATIONS]));
    if (value[METRIC_TEMPORARIES] > 0)
        write_format(out, ", %s temporary",
                     as_share(value[METRIC_TEMPORARIES], value[METRIC_ALLOCATIONS]).text);
    if (figures->short_lived_bytes > 0) {
        /* Only samples are timed. A share of a marked figure needs no mark of its own. */
        bool marked = listing->blame->sampled && !estimated[METRIC_ALLOCATED];
        listing->has_marks |= marked;
        write_text(out, ", ");
        write_share(out, figures->short_lived_bytes, value[METRIC_ALLOCATED], marked);
        write_text(out, " short-lived");
    }
    if (listing->metric != METRIC_PEAK && value[METRIC_PEAK] > 0)
        write_format(out, ", %s%s at peak", mark(listing, estimated[METRIC_PEAK]),
                     as_bytes(value[METRIC_PEAK]).text);
    if (listing->metric != METRIC_LIVE && value[METRIC_LIVE] > 0)
        write_format(out, ", %s%s live", mark(listing, estimated[METRIC_LIVE]),
                     as_bytes(value[METRIC_LIVE]).text);
    if (listing->metric != METRIC_MOMENT && value[METRIC_MOMENT] > 0)
        write_format(out, ", %s%s at that moment", mark(listing, estimated[METRIC_MOMENT]),
                     as_bytes(value[METRIC_MOMENT]).text);
    if (listing->blame->has_residency && value[METRIC_LIVE] > 0)
        write_format(out, ", %s resident", as_bytes(figures->resident_bytes).text);
    if (figures->lost_blocks > 0)
        write_format(out, ", %s lost in %s block%s", as_bytes(value[METRIC_LOST]).text,
                     as_count(figures->lost_blocks).text, plural(figures->lost_blocks));
    write_ink(out, INK_PLAIN);
    write_text(out, "\n");
}

static gboolean is_of_same_module(const void *frame, const void *other)
{
    return g_str_equal(((const struct frame *)frame)->module,
                       ((const struct frame *)other)->module);
}

static void note_unnamed(struct listing *listing, const GArray *trace)
{
    FOR_EACH_ITEM (const struct trace_step, step, trace)
        if (has_text(step->frame->why_unnamed) && listing->options->group != GROUP_MODULE &&
            !g_ptr_array_find_with_equal_func(listing->unexplained, step->frame, is_of_same_module,
                                              NULL))
            g_ptr_array_add(listing->unexplained, (void *)step->frame);
}

static void explain_unnamed(const struct listing *listing)
{
    FOR_EACH_POINTER (const struct frame, frame, listing->unexplained) {
        g_autofree char *text = g_strdup_printf("%s %s.", frame->module, frame->why_unnamed);
        write_paragraph(listing->out, "", 0, text);
    }
}

static void write_group(struct listing *listing, const struct site_group *group)
{
    g_autoptr(GArray) trace = site_group_trace(group, listing->metric, listing->options);
    note_unnamed(listing, trace);
    write_figure(listing, &group->figures);
    write_site_name(listing->out, trace, listing->options->group);
    listing->has_marks |=
        write_site_callers(listing->out, trace, group->figures.value[listing->metric],
                           group->figures.estimated[listing->metric], DETAIL_INDENT);
    if (listing->metric == METRIC_GROWTH)
        write_format(listing->out, "%*srising by %s\n", DETAIL_INDENT, "",
                     as_rate(group->figures.growth_bytes_per_hour).text);
    /* What a moment leaves to "other" has no figures of its own. */
    if (listing->metric != METRIC_MOMENT || group->figures.value[METRIC_ALLOCATIONS] > 0)
        write_details(listing, &group->figures);
}

static void write_groups(struct listing *listing)
{
    g_autoptr(GPtrArray) groups =
        site_groups_new(listing->blame, listing->options->group, LINES_MATTER);
    site_groups_sort(groups, listing->metric);
    bool has_error = false;
    FOR_EACH_POINTER (const struct site_group, group, groups)
        has_error |= group->figures.value[listing->metric] > 0 &&
                     group->figures.variance[listing->metric] > 0;
    listing->column = error_column_for(listing->blame->only_sampled, has_error);
    struct site_figures rest = {0};
    int64_t rest_count = 0;
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        if (group->figures.value[listing->metric] <= 0)
            break;
        if (listing->options->top == 0 || i < listing->options->top) {
            write_group(listing, group);
        } else {
            site_figures_add(&rest, &group->figures);
            rest_count++;
        }
    }
    if (rest_count > 0) {
        write_figure(listing, &rest);
        write_format(listing->out, "in %s more; --top=0 lists all\n", as_count(rest_count).text);
    }
}

static void write_unsearched(struct writer *out, const struct profile *profile)
{
    int64_t bytes = 0;
    FOR_EACH (process, profile->processes)
        if (process->pinning.incomplete)
            bytes += larger(process->residency.allocator_free_bytes +
                                process->residency.unsplit_bytes - process->pinning.pinned_bytes,
                            0);
    if (bytes > 0)
        write_format(out, "Not all of the heap was searched: up to %s more may be pinned.\n",
                     as_bytes(bytes).text);
}

void sites_write_text(struct writer *out, const struct profile *profile,
                      const struct site_options *options)
{
    g_autoptr(Blame) blame = blame_new(profile, options);
    g_autoptr(GPtrArray) unexplained = g_ptr_array_new();
    struct listing listing = {out,
                              options,
                              site_options_metric(options, METRIC_PEAK),
                              blame,
                              .has_marks = blame->only_sampled,
                              .unexplained = unexplained};
    if (!blame->has_stacks) {
        write_text(out, "\nThere are no call sites: the run took no stacks.\n");
        return;
    }
    write_sites_heading(out, options, "by", listing.metric);
    if (listing.metric == METRIC_PEAK && !is_one_process(profile))
        write_format(out, "  Of %s in all, with each process at its own peak:\n",
                     as_bytes(blame->total.value[METRIC_PEAK]).text);
    if (options->at_moment) {
        g_autofree char *used = chosen_moment_text(profile);
        write_paragraph(out, "", 2, used);
    }
    if (listing.metric == METRIC_LOST && !blame->scanned)
        write_text(out, "  Not known: the run did not have --leaks.\n");
    else if (listing.metric == METRIC_PINNED && !blame->has_pinning)
        write_text(out, "  Not known: this process did not search for them.\n");
    else if (listing.metric == METRIC_GROWTH && blame->total.value[METRIC_GROWTH] <= 0)
        write_text(out, "  None: no call site keeps rising.\n");
    else if (blame->total.value[listing.metric] <= 0)
        write_text(out, "  None.\n");
    else
        write_groups(&listing);
    if (listing.metric == METRIC_PINNED)
        write_unsearched(out, profile);
    explain_unnamed(&listing);
    if (listing.has_marks)
        write_estimate_note(out);
}

void all_sites_write(struct writer *out, const struct profile *profile,
                     const struct site_options *options)
{
    struct site_options mapped = *options;
    mapped.of_mapped = true;
    bool adds_mapped = !options->of_mapped && !options->at_moment &&
                       site_options_metric(options, METRIC_PEAK) < COST_METRICS &&
                       ANY(process, profile->processes,
                           process->mapped.peak_bytes > 0 && process->sites.mode != STACKS_NONE);
    bool leads = mapped_leads_among(profile);
    if (adds_mapped && leads)
        sites_write_text(out, profile, &mapped);
    sites_write_text(out, profile, options);
    if (adds_mapped && !leads)
        sites_write_text(out, profile, &mapped);
    lost_sites_write(out, profile, *options);
}

void lost_sites_write(struct writer *out, const struct profile *profile,
                      struct site_options options)
{
    /* A report that was asked for this ranking has it already. */
    if (!has_losses(profile) || site_options_metric(&options, METRIC_PEAK) == METRIC_LOST)
        return;
    options.sort = 1 + METRIC_LOST;
    options.of_mapped = options.at_moment = false;
    sites_write_text(out, profile, &options);
}
