/* valgrind's massif.out, for ms_print and massif-visualizer: the timeline as snapshots, with a tree
 * of callers at the peak and at the end. */
#include "report/formats/format.h"
#include "report/printable.h"

/* Massif's own defaults. */
enum { USUAL_DEPTH = 30, MAX_DEPTH = 200, THRESHOLD_PERCENT = 1 };

/* ms_print drops the rest of a line. */
#define COMMENT_MARK "#"

struct massif {
    struct writer *out;
    const struct blame *blame;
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
static void write_tree(struct massif *massif, enum metric metric, int64_t heap_bytes)
{
    int64_t sum = 0;
    FOR_EACH (site, massif->blame->sites)
        sum += larger(site_figures_of(site->row).value[metric], 0);
    g_autoptr(GArray) walkers = g_array_new(FALSE, FALSE, sizeof(struct walker));
    FOR_EACH (site, massif->blame->sites) {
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

/* A point stands for the highest footprint of its interval, so that no spike is lost. */
static void write_snapshots(struct massif *massif, const struct process *process)
{
    const struct totals *totals = &process->totals;
    int64_t peak_bytes = larger(totals->peak_bytes, 0);
    int64_t live_bytes = larger(totals->live_bytes, 0);
    write_snapshot(massif, 0, totals->inherited_bytes, "empty");
    size_t next = 0;
    const struct timeline_point *points = process->timeline.rows;
    for (; next < process->timeline.count && points[next].time_ns < totals->peak_time_ns; next++)
        write_snapshot(massif, points[next].time_ns, CLAMP(points[next].peak_bytes, 0, peak_bytes),
                       "empty");
    write_snapshot(massif, totals->peak_time_ns, peak_bytes, "peak");
    write_tree(massif, METRIC_PEAK, peak_bytes);
    /* The peak has stood for its own interval. */
    for (next++; next < process->timeline.count; next++)
        write_snapshot(massif, points[next].time_ns, CLAMP(points[next].peak_bytes, 0, peak_bytes),
                       "empty");
    write_snapshot(massif, process->duration_ns, live_bytes, "detailed");
    write_tree(massif, METRIC_LIVE, live_bytes);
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
    write_snapshots(&(struct massif){.out = out, .blame = blame, .most_depth = depth}, process);
}
