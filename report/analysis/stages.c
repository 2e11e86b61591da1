#include "report/analysis/stages.h"

#include "report/arrays.h"
#include "stats/blame/stacks.h"

enum {
    MOST_STAGES = 6,
    /* A stage has allocated enough for samples to have shown it, had it come back later. */
    LEAST_STAGE_BYTES = 128 * KIB,
    LEAST_SAMPLES = 3,
    /* And it matters, by one of these shares. */
    ALLOCATED_DIVISOR = 100,
    PEAK_DIVISOR = 20,
    /* A helper that is this much lighter than the stages around it does not make them one. */
    HELPER_DIVISOR = 4,
};

/* A function under one chain of callers, with all that it calls. */
struct part {
    const char *name;
    struct part *caller;
    GPtrArray *callees; /* NULL if none */
    int64_t bytes;      /* allocated */
    int64_t first_ns;   /* above last_ns if it was never sighted */
    int64_t last_ns;
};

/* Parts that take turns, named for the heaviest. */
struct stretch {
    const struct part *lead;
    int64_t bytes;
    int64_t first_ns;
    int64_t last_ns;
    bool is_inner;
};

struct search {
    const struct process *process;
    GPtrArray *parts;   /* callers first */
    GHashTable *by_key; /* of a caller and a name */
    struct scratch *scratch;
    int64_t least_bytes;
};

static void free_part(void *data)
{
    struct part *part = data;
    g_clear_pointer(&part->callees, g_ptr_array_unref);
    g_free(part);
}

static struct part *part_in(struct search *search, struct part *caller, const char *name)
{
    uint64_t key = key_with_text((uintptr_t)caller, name);
    struct part *part = row_with_key(search->by_key, search->parts, key, sizeof *part);
    if (part->name)
        return part;
    *part = (struct part){name, caller, .first_ns = INT64_MAX};
    if (caller) {
        caller->callees = caller->callees ? caller->callees : g_ptr_array_new();
        g_ptr_array_add(caller->callees, part);
    }
    return part;
}

/* Adds the frames of one node. Wrappers, interpreters, unnamed code and the C library are looked
 * through. */
static struct part *descend(struct search *search, struct part *part, const struct stack *stack)
{
    if (stack->caller && stack->caller->depth == stack->depth)
        part = descend(search, part, stack->caller);
    const struct frame *frame = stack->frame;
    if (!*frame->function || stack->blamed != stack || frame_is_wrapper(frame) ||
        frame_in_libc(frame) || g_str_equal(frame->name, part->name) ||
        g_str_equal(frame->name, "_start"))
        return part;
    return part_in(search, part, frame->name);
}

static void widen(struct part *part, int64_t first_ns, int64_t last_ns)
{
    part->first_ns = MIN(part->first_ns, first_ns);
    part->last_ns = MAX(part->last_ns, last_ns);
}

/* Makes `outer` the tree of the nodes that are no deeper than a sighting. Returns for each node
 * which of those it is, or lies under. */
static const int32_t *cut_tree(const struct call_sites *sites, struct call_sites *outer,
                               struct scratch *scratch)
{
    int32_t *places = scratch_take(scratch, sites->nodes.count, sizeof *places);
    uint8_t *depths = scratch_take(scratch, sites->nodes.count, sizeof *depths); /* by place */
    *outer = *sites;
    if (!LIST_RESERVE(outer->nodes, scratch, sites->nodes.count) || !places || !depths)
        return NULL;
    for (size_t i = 0; i < sites->nodes.count; i++) {
        const struct node_row *node = &sites->nodes.rows[i];
        int32_t caller = places[i] = node->caller == NO_NODE ? NO_NODE : places[node->caller];
        uint8_t depth = caller == NO_NODE ? 0 : depths[caller];
        if (depth == SIGHTED_FRAMES)
            continue;
        places[i] = (int32_t)outer->nodes.count++;
        outer->nodes.rows[places[i]] = (struct node_row){node->location, caller};
        depths[places[i]] = (uint8_t)(depth + 1);
    }
    return places;
}

/* Returns the root, which is above the first function of each thread. */
static const struct part *grow_tree(struct search *search)
{
    const struct call_sites *sites = &search->process->sites;
    struct part *root = part_in(search, NULL, "");
    struct call_sites outer;
    const int32_t *places = cut_tree(sites, &outer, search->scratch);
    if (!places)
        return root;
    struct part **parts = scratch_take(search->scratch, outer.nodes.count, sizeof(struct part *));
    struct stack_maker maker = {.scratch = search->scratch};
    const struct stack **stacks = stacks_make(&maker, &outer);
    stack_maker_release(&maker);
    if (search->scratch->exhausted)
        return root;
    for (size_t i = 0; i < outer.nodes.count; i++) {
        int32_t caller = outer.nodes.rows[i].caller;
        parts[i] = descend(search, caller == NO_NODE ? root : parts[caller], stacks[i]);
    }
    FOR_EACH (row, sites->rows)
        if (row->node != NO_NODE)
            parts[places[row->node]]->bytes += MAX(row->cost.allocated_bytes, 0);
    FOR_EACH (seen, sites->sightings)
        widen(parts[places[seen->node]], seen->first_ns, seen->last_ns);
    for (guint i = search->parts->len; i-- > 1;) {
        const struct part *part = search->parts->pdata[i];
        part->caller->bytes += part->bytes;
        widen(part->caller, part->first_ns, part->last_ns);
    }
    return root;
}

static bool overlaps(const struct stretch *stretch, const struct part *part)
{
    return part->first_ns < stretch->last_ns && stretch->first_ns < part->last_ns;
}

/* The stretches are heavier than the part. */
static void place(GArray *stretches, const struct part *part)
{
    int bridged = 0;
    FOR_EACH_ITEM (const struct stretch, stretch, stretches)
        bridged += overlaps(stretch, part) && stretch->bytes / HELPER_DIVISOR > part->bytes;
    if (bridged > 1)
        return;
    struct stretch joined = {part, part->bytes, part->first_ns, part->last_ns, false};
    for (guint i = stretches->len; i-- > 0;) {
        struct stretch other = g_array_index(stretches, struct stretch, i);
        if (!overlaps(&other, part))
            continue;
        joined =
            (struct stretch){other.lead->bytes >= joined.lead->bytes ? other.lead : joined.lead,
                             joined.bytes + other.bytes, MIN(joined.first_ns, other.first_ns),
                             MAX(joined.last_ns, other.last_ns), false};
        g_array_remove_index(stretches, i);
    }
    g_array_append_val(stretches, joined);
}

/* Of the parts that take less than `longest_ns`. The heaviest first. */
static GArray *stretches_of(const struct search *search, GPtrArray *parts, int64_t longest_ns)
{
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    if (!parts)
        return stretches;
    SORT_POINTERS(parts, struct part, bytes, LARGEST_FIRST);
    FOR_EACH_POINTER (const struct part, part, parts)
        if (part->bytes >= search->least_bytes && part->first_ns <= part->last_ns &&
            part->last_ns - part->first_ns < longest_ns)
            place(stretches, part);
    SORT_ITEMS(stretches, struct stretch, bytes, LARGEST_FIRST);
    return stretches;
}

/* For parts that are all one stretch. Those that last throughout may hide the stages of the rest,
 * which count if they do most of the work. */
static GArray *find_behind_background(const struct search *search, GPtrArray *parts,
                                      const struct stretch *whole)
{
    GArray *stretches = stretches_of(search, parts, (whole->last_ns - whole->first_ns) / 10 * 9);
    int64_t bytes = 0;
    FOR_EACH_ITEM (const struct stretch, stretch, stretches)
        bytes += stretch->bytes;
    return stretches->len > 1 && bytes > whole->bytes / 2 ? stretches
                                                          : g_array_set_size(stretches, 0);
}

/* Whether all but the heaviest only set it up. */
static bool is_brief_start(const struct search *search, const GArray *stretches, int64_t bytes)
{
    const struct stretch *heaviest = &g_array_index(stretches, struct stretch, 0);
    FOR_EACH_ITEM (const struct stretch, other, stretches)
        if (other != heaviest && (other->first_ns > heaviest->first_ns ||
                                  other->bytes >= search->process->totals.peak_bytes / 2))
            return false;
    return heaviest->bytes >= bytes / 10 * 9;
}

/* The stages among `parts`, which have allocated `bytes`; empty if there are none. One that does
 * most of the work is followed by its own. */
static GArray *find_among(const struct search *search, GPtrArray *parts, int64_t bytes)
{
    g_autoptr(GArray) stretches = stretches_of(search, parts, INT64_MAX);
    if (stretches->len == 0)
        return g_steal_pointer(&stretches);
    struct stretch heaviest = g_array_index(stretches, struct stretch, 0);
    const struct part *lead = heaviest.lead;
    g_autoptr(GArray) inner =
        find_among(search, lead->bytes >= bytes / 3 * 2 ? lead->callees : NULL, lead->bytes);
    if (stretches->len == 1 || is_brief_start(search, stretches, bytes))
        return inner->len > 0 ? g_steal_pointer(&inner)
                              : find_behind_background(search, parts, &heaviest);
    FOR_EACH_ITEM (struct stretch, stretch, inner) {
        if (stretch->is_inner)
            continue;
        stretch->is_inner = true;
        g_array_append_val(stretches, *stretch);
    }
    return g_steal_pointer(&stretches);
}

/* Other threads may do one of main's stages, or work beside all of them. */
static GArray *find_from(const struct search *search, const struct part *root)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    const struct part *main_part = NULL;
    FOR_EACH_POINTER (struct part, part, root->callees) {
        if (g_str_equal(part->name, "main") && part->callees) {
            main_part = part;
            g_ptr_array_extend(parts, part->callees, NULL, NULL);
        } else {
            g_ptr_array_add(parts, part);
        }
    }
    GArray *stages = find_among(search, parts, root->bytes);
    if (stages->len > 0 || !main_part)
        return stages;
    g_array_unref(stages);
    return find_among(search, main_part->callees, main_part->bytes);
}

/* By time and not by stack, so that it also holds what other threads did meanwhile. */
static int64_t peak_during(const struct process *process, const struct stretch *stretch)
{
    int64_t bytes = 0;
    FOR_EACH (seen, process->sites.sightings)
        if (seen->peak_since_ns >= stretch->first_ns && seen->peak_since_ns < stretch->last_ns)
            bytes = MAX(bytes, seen->peak_bytes);
    int64_t start_ns = 0;
    FOR_EACH (point, process->timeline) {
        if (start_ns >= stretch->first_ns && point->time_ns <= stretch->last_ns)
            bytes = MAX(bytes, point->peak_bytes);
        start_ns = point->time_ns;
    }
    return bytes;
}

bool has_own_phases(const struct process *process)
{
    static const char *const automatic[] = {"startup", "main", "exit", INHERITED_NAME, NULL};
    return ANY(phase, process->phases, phase->name && !g_strv_contains(automatic, phase->name));
}

static void keep_stages(struct process *process, GArray *stretches, struct scratch *scratch)
{
    g_autoptr(GArray) stages = g_array_new(FALSE, FALSE, sizeof(struct stage_row));
    FOR_EACH_ITEM (const struct stretch, stretch, stretches) {
        struct stage_row stage = {scratch_text(scratch, stretch->lead->name, SIZE_MAX),
                                  stretch->first_ns, stretch->last_ns,
                                  peak_during(process, stretch), stretch->is_inner};
        g_array_append_val(stages, stage);
    }
    SORT_ITEMS(stages, struct stage_row, peak_bytes, LARGEST_FIRST);
    g_array_set_size(stages, MIN(stages->len, MOST_STAGES));
    SORT_ITEMS(stages, struct stage_row, start_ns, SMALLEST_FIRST);
    if (LIST_RESERVE(process->sites.stages, scratch, stages->len))
        FOR_EACH_ITEM (const struct stage_row, stage, stages)
            process->sites.stages.rows[process->sites.stages.count++] = *stage;
}

void stages_find(struct process *process, struct scratch *scratch)
{
    if (process->sites.sightings.count == 0 || has_own_phases(process))
        return;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(free_part);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    AUTO_RELEASED struct scratch working = {0};
    int64_t notable_bytes = MIN(process->totals.allocated_bytes / ALLOCATED_DIVISOR,
                                process->totals.peak_bytes / PEAK_DIVISOR);
    int64_t sampled_bytes = MIN(process->sites.sample_bytes, INT32_MAX) * LEAST_SAMPLES;
    struct search search = {process, parts, by_key, &working,
                            MAX(MAX(notable_bytes, sampled_bytes), LEAST_STAGE_BYTES)};
    const struct part *root = grow_tree(&search);
    g_autoptr(GArray) stretches = root->callees ? find_from(&search, root) : NULL;
    if (stretches && stretches->len > 0)
        keep_stages(process, stretches, scratch);
}
