#include "report/analysis/blame.h"

#include "report/analysis/site_options.h"
#include "report/analysis/symbols/function_name.h"
#include "report/input/load.h"
#include "stats/strings.h"

/* What a function's name decides, worked out once. */
struct naming {
    const char *name;
    bool wrapper;
};

struct builder {
    struct blame *blame;
    const struct site_options *options;
    GHashTable *namings; /* by full name */
};

static void *take(struct builder *builder, size_t count, size_t item_bytes)
{
    void *memory = scratch_take(&builder->blame->scratch, count, item_bytes);
    if (!memory)
        exit(complain(EXIT_FAILURE, "there is not enough memory for the call sites"));
    return memory;
}

/* Moves text from GLib's heap to the scratch. */
static const char *adopt(struct builder *builder, char *text)
{
    const char *copy = scratch_text(&builder->blame->scratch, text, SIZE_MAX);
    g_free(text);
    return copy;
}

static const struct naming *naming_of(struct builder *builder, const char *function)
{
    struct naming *naming = g_hash_table_lookup(builder->namings, function);
    if (naming)
        return naming;
    g_autofree char *bare = function_bare_name(function);
    naming = take(builder, 1, sizeof *naming);
    naming->name = adopt(builder, function_short_name(function));
    naming->wrapper = is_wrapper(bare, &builder->options->wrappers) ||
                      is_wrapper(naming->name, &builder->options->wrappers);
    g_hash_table_insert(builder->namings, (void *)function, naming);
    return naming;
}

static struct frame make_frame(struct builder *builder, const struct process *process,
                               const struct location_row *location, const struct source_line *line)
{
    static const struct module_row no_module = {.path = "?", .build_id = ""};
    const struct module_row *module =
        location->module == NO_MODULE ? &no_module : &process->sites.modules.rows[location->module];
    struct frame frame = {.function = line->function,
                          .file = line->file,
                          .line = line->line,
                          .module = base_name(module->path),
                          .location = location,
                          .build = module == &no_module ? 0 : module_build(module)};
    if (*frame.function) {
        const struct naming *naming = naming_of(builder, frame.function);
        frame.name = naming->name;
        frame.wrapper = naming->wrapper;
        frame.name_key = key_with_text(0, frame.name);
        frame.key =
            key_with_text(frame.name_key, *frame.file ? base_name(frame.file) : frame.module);
    } else if (module == &no_module) {
        /* Code made at run time lands somewhere else in each run. */
        frame.name = "(generated code)";
    } else {
        frame.name = adopt(builder, g_strdup_printf("%s+0x%lx", frame.module, location->offset));
        frame.wrapper = is_wrapper(frame.name, &builder->options->wrappers);
        frame.key = key_with_number(frame.build, (uint64_t)location->offset);
    }
    return frame;
}

static size_t frame_count(const struct location_row *location)
{
    return location->lines.count ? location->lines.count : 1;
}

static const struct frame *make_frames(struct builder *builder, const struct process *process,
                                       const struct location_row *location)
{
    static const struct source_line unknown = {.function = "", .file = ""};
    struct frame *frames = take(builder, frame_count(location), sizeof *frames);
    for (size_t i = 0; i < frame_count(location); i++)
        frames[i] = make_frame(builder, process, location,
                               location->lines.count ? &location->lines.rows[i] : &unknown);
    return frames;
}

static const struct stack *push(struct builder *builder, const struct frame *frame,
                                const struct stack *caller, bool is_inlined)
{
    if (caller && strcmp(frame->name, "main") == 0 && frame_in_libc(caller->frame))
        caller = NULL;
    struct stack *stack = take(builder, 1, sizeof *stack);
    *stack = (struct stack){.frame = frame, .caller = caller, .blamed = stack};
    stack->depth = caller ? caller->depth + !is_inlined : 1;
    if (frame->wrapper)
        stack->blamed = caller ? caller->blamed : NULL;
    stack->key = key_with_number(caller ? caller->key : 0, frame->key);
    stack->key_with_lines =
        key_with_number(caller ? caller->key_with_lines : 0, frame->key + (uint64_t)frame->line);
    return stack;
}

/* Returns the stack of each node. */
static GPtrArray *make_stacks(struct builder *builder, const struct process *process)
{
    const struct call_sites *sites = &process->sites;
    g_autoptr(GPtrArray) frames = g_ptr_array_sized_new((guint)sites->locations.count);
    FOR_EACH (location, sites->locations)
        g_ptr_array_add(frames, (void *)make_frames(builder, process, location));

    GPtrArray *stacks = g_ptr_array_sized_new((guint)sites->nodes.count);
    FOR_EACH (node, sites->nodes) {
        const struct frame *inlined = frames->pdata[node->location];
        const struct stack *stack = node->caller == NO_NODE ? NULL : stacks->pdata[node->caller];
        size_t count = frame_count(inlined->location);
        for (size_t i = count; i-- > 0;)
            stack = push(builder, &inlined[i], stack, i + 1 < count);
        g_ptr_array_add(stacks, (void *)stack);
    }
    return stacks;
}

static const struct stack *stand_in(struct builder *builder, const char *name)
{
    struct frame *frame = take(builder, 1, sizeof *frame);
    *frame = (struct frame){
        .name = name, .function = "", .file = "", .module = name, .key = key_with_text(0, name)};
    return push(builder, frame, NULL, false);
}

static void choose_blamed(struct site *site)
{
    const struct stack *stack = site->full_stack;
    /* In a stripped library, a wrapper often reaches malloc through one private function. */
    const struct stack *caller = stack->caller;
    bool hidden_wrapper = !*stack->frame->function && caller && caller->frame->wrapper &&
                          caller->frame->build == stack->frame->build;
    const struct stack *blamed = hidden_wrapper ? caller->blamed : stack->blamed;
    site->stack = blamed ? blamed : stack;
    site->blame_depth = blamed ? site_depth_of(site, blamed) : stack->depth;
    /* It took the caller to rule that out. */
    if (!*stack->frame->function && caller)
        site->blame_depth = larger(site->blame_depth, site_depth_of(site, caller));
}

struct site_figures site_figures_to(const struct site *site, int64_t depth)
{
    const struct site_row *row = site->row;
    bool only_sampled = site->process->sites.only_sampled;
    struct site_figures figures = site_figures_of(row);
    figures.depth = depth;
    if (!only_sampled && (row->exact_frames == 0 || depth <= row->exact_frames))
        return figures;
    for (enum metric metric = 0; metric < SITE_METRICS; metric++) {
        double error = (double)figure_at(row, metric_rows[metric].site.error_offset);
        figures.variance[metric] = error * error;
        /* A site that holds nothing has nothing to divide. */
        figures.estimated[metric] = only_sampled || figures.value[metric] || error > 0;
    }
    /* Temporaries are divided by a share of the same samples as the allocations. */
    double temporary_share =
        (double)larger(row->temporaries, 0) / (double)larger(row->cost.allocations, 1);
    figures.variance[METRIC_TEMPORARIES] = figures.variance[METRIC_ALLOCATIONS] * temporary_share;
    return figures;
}

static struct call_sites chosen_sites(const struct process *process,
                                      const struct site_options *options)
{
    return options->of_mapped ? mapped_sites_of(&process->sites) : process->sites;
}

static const char *phase_of(const struct process *process, const struct site_row *row,
                            bool of_mapped)
{
    if (of_mapped && row->phase == NO_PHASE && row->node == NO_NODE && process->forked)
        return INHERITED_NAME;
    return row->phase == NO_PHASE ? "" : process->phases.rows[row->phase].name;
}

static void add_sites(struct builder *builder, const struct process *process, bool with_inherited)
{
    struct blame *blame = builder->blame;
    g_autoptr(GPtrArray) stacks = make_stacks(builder, process);
    const struct stack *inherited = stand_in(builder, "(" INHERITED_NAME ")");
    const struct stack *other = stand_in(builder, "(" OTHER_NAME ")");
    bool of_mapped = builder->options->of_mapped;
    struct call_sites sites = chosen_sites(process, builder->options);
    FOR_EACH (row, sites.rows) {
        const char *phase = phase_of(process, row, of_mapped);
        if (builder->options->phase && g_strcmp0(builder->options->phase, phase) != 0)
            continue;
        bool is_inherited = row->node == NO_NODE && g_strcmp0(phase, INHERITED_NAME) == 0;
        if (is_inherited && !with_inherited)
            continue;
        const struct stack *stack = is_inherited ? inherited : other;
        if (row->node != NO_NODE)
            stack = stacks->pdata[row->node];
        struct site *site = &blame->sites.rows[blame->sites.count++];
        *site = (struct site){
            .full_stack = stack, .row = row, .process = process, .is_mapped = of_mapped};
        choose_blamed(site);
        struct site_figures figures = site_figures_to(site, stack->depth);
        site_figures_add(&blame->total, &figures);
        blame->exact_frames = larger(blame->exact_frames, row->exact_frames);
    }
    blame->scanned |= process->leaks.measured && !of_mapped;
    blame->has_residency |=
        of_mapped && process->mapped.measured && process->mapped.resident_bytes != NOT_READ;
    blame->has_pinning |= process->pinning.measured && !of_mapped;
    blame->has_stacks |= sites.mode != STACKS_NONE;
    blame->only_sampled |= sites.only_sampled;
    blame->estimated = blame->only_sampled || has_estimate(&blame->total);
    if (sites.mode == STACKS_SAMPLED) {
        blame->sampled = true;
        blame->sample_bytes = larger(blame->sample_bytes, process->sites.sample_bytes);
    }
}

struct blame *blame_new(const struct profile *profile, const struct site_options *options)
{
    g_autoptr(GHashTable) namings = g_hash_table_new(g_str_hash, g_str_equal);
    struct builder builder = {g_new0(struct blame, 1), options, namings};
    size_t count = 0;
    FOR_EACH (process, profile->processes)
        count += chosen_sites(process, options).rows.count;
    builder.blame->sites.rows = take(&builder, count, sizeof(struct site));
    /* Among several processes, inherited blocks are already there under the parent's sites. */
    bool with_inherited = profile->processes.count == 1 || options->phase;
    FOR_EACH (process, profile->processes) {
        if (!process_is_superseded(profile, process))
            add_sites(&builder, process, with_inherited);
    }
    return builder.blame;
}

void blame_free(struct blame *blame)
{
    scratch_release(&blame->scratch);
    g_free(blame);
}
