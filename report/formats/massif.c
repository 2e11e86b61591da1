/* valgrind's massif.out, for ms_print and massif-visualizer: the timeline as snapshots, with a tree
 * of callers at each peak, at that of each phase, and at the end of each epoch and of the run. */
#include "report/analysis/moment_sites.h"
#include "report/formats/format.h"
#include "report/printable.h"

/* Massif's own defaults. */
enum { USUAL_DEPTH = 30, MAX_DEPTH = 200, THRESHOLD_PERCENT = 1 };

/* ms_print drops the rest of a line. */
#define COMMENT_MARK "#"

struct massif {
    struct writer *out;
    const struct process *process;
    size_t next_point;
    bool has_tree_in_interval;
    int most_depth;
    int snapshots;
    int64_t least_bytes; /* of a branch that is shown, in the current tree */
};

/* A site on its way outwards. */
struct walker {
    const struct stack *at; /* NULL past main */
    int64_t bytes;
};

/* The sites that came through one line. */
struct branch {
    const struct frame *frame; /* NULL in the root */
    int64_t bytes;
    GArray *walkers; /* at that line's callers */
};

static void branch_free(void *data)
{
    struct branch *branch = data;
    g_array_unref(branch->walkers);
    g_free(branch);
}

/* Returns the branches of its callers, largest first. */
static GPtrArray *split(const struct branch *callee)
{
    GPtrArray *branches = g_ptr_array_new_with_free_func(branch_free);
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    FOR_EACH_ITEM (const struct walker, walker, callee->walkers) {
        if (!walker->at)
            continue;
        const struct frame *frame = walker->at->frame;
        struct branch *branch =
            row_with_key(by_line, branches, frame_line_key(frame), sizeof *branch);
        if (!branch->walkers)
            *branch = (struct branch){frame, 0, g_array_new(FALSE, FALSE, sizeof *walker)};
        branch->bytes += walker->bytes;
        g_array_append_vals(branch->walkers, &((struct walker){walker->at->caller, walker->bytes}),
                            1);
    }
    SORT_POINTERS(branches, struct branch, bytes, LARGEST_FIRST);
    return branches;
}

static void write_label(struct writer *out, const struct frame *frame)
{
    if (!frame) {
        write_text(out, "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n");
        return;
    }
    g_autofree char *place =
        *frame->file ? frame_place(frame) : g_strconcat("in ", frame->module, NULL);
    g_autofree char *label = g_strdup_printf("%s (%s)", frame->name, place);
    g_autofree char *text = printable_without(label, COMMENT_MARK);
    write_format(out, "0x%lx: %s\n", frame->location ? frame->location->offset : 0, text);
}

static void write_branch(const struct massif *massif, const struct branch *branch, int depth)
{
    g_autoptr(GPtrArray) callers = depth < massif->most_depth ? split(branch) : g_ptr_array_new();
    guint shown = 0;
    int64_t rest_bytes = 0;
    FOR_EACH_POINTER (const struct branch, caller, callers) {
        if (caller->bytes >= massif->least_bytes)
            shown++;
        else
            rest_bytes += caller->bytes;
    }
    guint rest = callers->len - shown;
    write_format(massif->out, "%*sn%u: %ld ", depth, "", shown + (rest > 0), branch->bytes);
    write_label(massif->out, branch->frame);
    for (guint i = 0; i < shown; i++)
        write_branch(massif, callers->pdata[i], depth + 1);
    if (rest > 0)
        write_format(massif->out, "%*sn0: %ld in %u %s below massif's threshold (%d.00%%)\n",
                     depth + 1, "", rest_bytes, rest, rest == 1 ? "place," : "places, all",
                     THRESHOLD_PERCENT);
}

/* Sites that are only sampled may add up to more than the heap, which ms_print refuses. They are
 * then scaled. */
static void write_tree(struct massif *massif, const struct blame *blame, enum metric metric,
                       int64_t heap_bytes)
{
    int64_t sum = 0;
    FOR_EACH (site, blame->sites)
        sum += larger(site_figures_of(site->row).value[metric], 0);
    g_autoptr(GArray) walkers = g_array_new(FALSE, FALSE, sizeof(struct walker));
    FOR_EACH (site, blame->sites) {
        struct walker walker = {site->stack, site_figures_of(site->row).value[metric]};
        if (sum > heap_bytes)
            walker.bytes = (int64_t)((long double)walker.bytes * heap_bytes / sum);
        if (walker.bytes > 0)
            g_array_append_val(walkers, walker);
    }
    massif->least_bytes = heap_bytes / 100 * THRESHOLD_PERCENT;
    write_branch(massif, &(struct branch){NULL, heap_bytes, walkers}, 0);
}

static void write_snapshot(struct massif *massif, int64_t time_ns, int64_t bytes, const char *tree)
{
    write_format(massif->out,
                 "#-----------\nsnapshot=%d\n#-----------\ntime=%ld\nmem_heap_B=%ld\n"
                 "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
                 massif->snapshots++, time_ns / MILLISECOND_NS, bytes, tree);
}

/* Writes the points that end before `time_ns`. Each stands for the highest footprint of its
 * interval, so that no spike is lost. */
static void write_points_before(struct massif *massif, int64_t time_ns)
{
    const struct process *process = massif->process;
    for (; massif->next_point < process->timeline.count; massif->next_point++) {
        const struct timeline_point *point = &process->timeline.rows[massif->next_point];
        if (point->time_ns >= time_ns)
            return;
        /* A tree has stood for its own interval. */
        if (!massif->has_tree_in_interval)
            write_snapshot(massif, point->time_ns,
                           CLAMP(point->peak_bytes, 0, larger(process->totals.peak_bytes, 0)),
                           "empty");
        massif->has_tree_in_interval = false;
    }
}

static void write_detailed(struct massif *massif, const struct blame *blame, enum metric metric,
                           int64_t time_ns, int64_t bytes)
{
    write_points_before(massif, time_ns);
    write_snapshot(massif, time_ns, bytes, metric == METRIC_PEAK ? "peak" : "detailed");
    write_tree(massif, blame, metric, bytes);
    massif->has_tree_in_interval = true;
}

/* Of the moments that are only a time, just the one that --at chose. */
static bool gets_tree(const struct process *process, const struct moment_row *moment)
{
    const struct chosen_moment *chosen = &process->sites.chosen;
    if (moment->kind == MOMENT_TIME)
        return chosen->measured && chosen->moment.kind == MOMENT_TIME &&
               chosen->moment.time_ns == moment->time_ns;
    /* As a rule, these are the phases startup and exit. */
    if (moment->kind == MOMENT_PHASE &&
        (moment->live_bytes == process->totals.live_bytes ||
         moment->live_bytes < process->totals.peak_bytes / 100 * THRESHOLD_PERCENT))
        return false;
    const struct moment_row *before = moment == process->sites.moments.rows ? NULL : moment - 1;
    bool repeats = before && before->kind != MOMENT_TIME && before->time_ns == moment->time_ns &&
                   before->live_bytes == moment->live_bytes;
    return !repeats && !(moment->kind == MOMENT_PEAK && moment->number == 1);
}

static void write_snapshots(struct massif *massif, const struct blame *blame,
                            const struct moment_sites *moments)
{
    const struct process *process = massif->process;
    const struct totals *totals = &process->totals;
    int64_t peak_bytes = larger(totals->peak_bytes, 0);
    write_snapshot(massif, 0, totals->inherited_bytes, "empty");
    for (int is_after_peak = false; is_after_peak <= true; is_after_peak++) {
        FOR_EACH (moment, process->sites.moments) {
            if ((moment->time_ns >= totals->peak_time_ns) != is_after_peak ||
                !gets_tree(process, moment))
                continue;
            struct blame view = moment_blame(moments, moment);
            write_detailed(massif, &view, METRIC_MOMENT, moment->time_ns,
                           smaller(moment->live_bytes, peak_bytes));
        }
        if (!is_after_peak)
            write_detailed(massif, blame, METRIC_PEAK, totals->peak_time_ns, peak_bytes);
    }
    write_points_before(massif, INT64_MAX);
    write_detailed(massif, blame, METRIC_LIVE, process->duration_ns, larger(totals->live_bytes, 0));
}

void format_massif(const struct profile *profile, const struct format_options *options,
                   struct writer *out)
{
    struct process *process = sole_subject(profile);
    if (!process) {
        process = largest_process(profile);
        say("massif holds one process: this is the largest, %s (pid %ld); --process picks another",
            process->program, process->pid);
    }
    g_autoptr(Blame) blame = blame_new(&(struct profile){{process, 1}}, options->sites);
    g_autofree char *command = command_text(process);
    g_autofree char *title = printable_without(command, COMMENT_MARK);
    write_format(out, "desc: heaptally " HEAPTALLY_VERSION "%s\ncmd: %s\ntime_unit: ms\n",
                 blame->only_sampled ? "; call sites are estimates from samples"
                 : blame->estimated  ? "; outer callers are estimates from samples"
                                     : "",
                 title);
    int depth =
        (int)smaller(options->sites->depth ? options->sites->depth : USUAL_DEPTH, MAX_DEPTH);
    g_autoptr(MomentSites) moments = moment_sites_new(process, options->sites);
    write_snapshots(&(struct massif){.out = out, .process = process, .most_depth = depth}, blame,
                    moments);
}
