#include "report/diff/site_changes.h"

/* One profile's part in the matching. */
struct side {
    const struct blame *blame;
    GPtrArray *groups;
    GHashTable *keys; /* of its groups and of its modules' builds */
};

static struct side side_of(const struct blame *blame, enum site_grouping grouping)
{
    struct side side = {blame, site_groups_new(blame, grouping, LINES_IGNORED),
                        g_hash_table_new(NULL, NULL)};
    FOR_EACH_POINTER (const struct site_group, group, side.groups)
        g_hash_table_add(side.keys, GSIZE_TO_POINTER(group->key));
    const struct process *process = NULL;
    FOR_EACH (site, blame->sites) {
        if (process == site->process)
            continue;
        process = site->process;
        FOR_EACH (module, process->sites.modules)
            g_hash_table_add(side.keys, GSIZE_TO_POINTER(module_build(module)));
    }
    return side;
}

static bool has_key(const struct side *side, uint64_t key)
{
    return g_hash_table_contains(side->keys, GSIZE_TO_POINTER(key));
}

/* The program may have been renamed, and a library may have a new version in its name. */
static uint64_t loose_module_key(const struct frame *frame)
{
    const char *suffix = strstr(frame->module, ".so");
    uint64_t key = 0;
    for (const char *letter = frame->module; suffix && letter < suffix; letter++)
        key = key_with_number(key, (unsigned char)*letter);
    return key;
}

static bool is_unmatchable(const struct frame *frame, const struct side *other)
{
    return !*frame->function && frame->build && !has_key(other, frame->build);
}

static uint64_t loose_frame_key(const struct frame *frame, const struct side *other)
{
    if (is_unmatchable(frame, other))
        return loose_module_key(frame);
    return *frame->function ? frame->name_key : frame->key;
}

/* For a group with no exact match: its function may have moved to another file or module. */
static uint64_t loose_key(const struct site_group *group, enum site_grouping grouping,
                          const struct side *other)
{
    const struct site *site = group->sites->pdata[0];
    if (grouping == GROUP_MODULE)
        return loose_module_key(site->stack->frame);
    uint64_t key = 0;
    for (const struct stack *at = site->stack; at; at = grouping == GROUP_STACK ? at->caller : NULL)
        key = key_with_number(key, loose_frame_key(at->frame, other));
    return key;
}

static void join(struct site_group **slot, struct site_group *group)
{
    if (!*slot) {
        *slot = group;
        return;
    }
    site_figures_add(&(*slot)->figures, &group->figures);
    g_ptr_array_extend((*slot)->sites, group->sites, NULL, NULL);
}

static GPtrArray *match(const struct side *old, const struct side *new, enum site_grouping grouping)
{
    GPtrArray *changes = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    const struct side *sides[] = {old, new};
    for (size_t which = 0; which < COUNT_OF(sides); which++) {
        const struct side *other = sides[1 - which];
        for (guint i = 0; i < sides[which]->groups->len; i++) {
            struct site_group *group = sides[which]->groups->pdata[i];
            uint64_t key =
                has_key(other, group->key) ? group->key : loose_key(group, grouping, other);
            struct site_change *change = row_with_key(by_key, changes, key, sizeof *change);
            join(other == new ? &change->old : &change->new, group);
            change->pooled =
                grouping == GROUP_FUNCTION && is_unmatchable(site_group_frame(group), other);
        }
    }
    return changes;
}

static void measure(struct site_change *site, const struct blame *old_blame,
                    const struct blame *new_blame, size_t compared)
{
    static const struct site_figures nothing;
    const struct site_figures *old = site->old ? &site->old->figures : &nothing;
    const struct site_figures *new = site->new ? &site->new->figures : &nothing;
    for (enum metric metric = 0; metric < SITE_METRICS; metric++)
        site->of[metric] = sampled_change(&(struct sampled_side){old, old_blame},
                                          &(struct sampled_side){new, new_blame}, metric, compared);
    /* Lost bytes compare only if both runs looked for them. */
    if (!old_blame->scanned || !new_blame->scanned)
        site->of[METRIC_LOST] = (struct change){0};
}

/* Returns false if no change is significant. */
static bool choose_leading(struct site_change *site, enum metric wanted)
{
    site->leading = wanted;
    for (enum metric next = 0; next < SITE_METRICS && !significant_size(&site->of[site->leading]);
         next++)
        site->leading = next;
    return significant_size(&site->of[site->leading]);
}

static bool differs(const struct site_change *site)
{
    for (int metric = 0; metric < SITE_METRICS; metric++)
        if (change_amount(&site->of[metric]))
            return true;
    return false;
}

struct site_changes site_changes_new(const struct blame *old, const struct blame *new,
                                     enum site_grouping grouping, enum metric metric)
{
    struct side old_side = side_of(old, grouping);
    struct side new_side = side_of(new, grouping);
    struct site_changes result = {.significant = g_ptr_array_new_with_free_func(g_free),
                                  .old_groups = old_side.groups,
                                  .new_groups = new_side.groups};
    g_autoptr(GPtrArray) matched = match(&old_side, &new_side, grouping);
    for (guint i = 0; i < matched->len; i++) {
        g_autofree struct site_change *site = matched->pdata[i];
        measure(site, old, new, matched->len);
        /* These move with the heap's layout or the clock, even between runs that do the same. */
        for (enum metric unsteady = METRIC_PINNED; unsteady < SITE_METRICS; unsteady++)
            if (metric != unsteady)
                site->of[unsteady] = (struct change){0};
        if (choose_leading(site, metric))
            g_ptr_array_add(result.significant, g_steal_pointer(&site));
        else
            result.within_noise += differs(site);
    }
    g_ptr_array_sort_with_data(result.significant, by_significant_change, GINT_TO_POINTER(metric));
    g_hash_table_unref(old_side.keys);
    g_hash_table_unref(new_side.keys);
    return result;
}

void site_changes_clear(struct site_changes *changes)
{
    g_clear_pointer(&changes->significant, g_ptr_array_unref);
    g_clear_pointer(&changes->old_groups, g_ptr_array_unref);
    g_clear_pointer(&changes->new_groups, g_ptr_array_unref);
}

GArray *site_change_trace(const struct site_change *change, const struct site_options *options)
{
    bool grew = change_amount(&change->of[change->leading]) > 0;
    const struct site_group *group =
        (grew && change->new) || !change->old ? change->new : change->old;
    return site_group_trace_beyond(group, group == change->new ? change->old : change->new,
                                   change->leading, options);
}
