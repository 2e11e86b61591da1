#include "report/formats/page/flame.h"

#include "report/analysis/call_tree.h"
#include "report/analysis/change.h"
#include "report/analysis/processes.h"
#include "stats/strings.h"

#include <math.h>

enum { NODES_PER_SUMMED_FRAME = 4, LEAST_HOLDINGS = 16 };

/* What one stack held at a moment. */
struct held_node {
    guint node;
    int64_t bytes;
    bool estimated;
};

/* A function, and all that goes through it. */
struct frame_sum {
    const struct call_node *first;
    int64_t index;                   /* among the page's frames, from 1; or 0 */
    int open_calls;                  /* on the path that is being walked */
    int64_t values[2][SITE_METRICS]; /* in a diff, the new and the old */
    int64_t estimated;
    int64_t share_ppb;
};

/* What is worked out for a node of the tree. */
struct node_notes {
    double share;
    bool kept;
    guint place; /* its index on the page, or that of its nearest caller there */
    guint first_callee;
    guint next_callee;
    struct frame_sum *sum;
};

struct side {
    const struct call_tree *tree;
    const struct blame *blame;
};

struct flame {
    struct json_writer *json;
    const struct call_tree *tree; /* in a diff, of both profiles together */
    const struct side *old;       /* both are NULL unless it is a diff */
    const struct side *new;
    struct node_notes *notes;
    GPtrArray *moments; /* an array of held_nodes for each, the largest first; or NULL */
    GHashTable *sums;   /* frame_sums by the frame's key */
    GPtrArray *all_sums;
    GPtrArray *frames; /* those of them that the page gets */
};

/* The largest part of the whole that a node has in any metric. */
static double share_of(const struct call_tree *tree, guint index)
{
    const int64_t *whole = call_tree_node(tree, CALL_ROOT)->figures.value;
    const int64_t *part = call_tree_node(tree, index)->figures.value;
    double share = 0;
    for (int metric = 0; metric < SITE_METRICS; metric++)
        share = fmax(share, (double)part[metric] / (double)larger(whole[metric], 1));
    return share;
}

static int widest_first(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* A node is also as wide as any stack through it was at a moment. */
static void find_shares(const struct flame *flame)
{
    const struct call_tree *tree = flame->tree;
    struct node_notes *notes = flame->notes;
    for (guint i = 0; i < tree->nodes->len; i++)
        notes[i].share = share_of(tree, i);
    for (guint i = 0; flame->moments && i < flame->moments->len; i++) {
        const GArray *moment = flame->moments->pdata[i];
        double whole = 1;
        FOR_EACH_ITEM (const struct held_node, held, moment)
            whole += (double)held->bytes;
        FOR_EACH_ITEM (const struct held_node, held, moment) {
            double share = (double)held->bytes / whole;
            for (guint at = held->node; notes[at].share < share;
                 at = call_tree_node(tree, at)->parent)
                notes[at].share = share;
        }
    }
}

/* No more than `most_nodes` have a larger share. */
static double cutting_share(const struct flame *flame, guint most_nodes)
{
    guint count = flame->tree->nodes->len;
    if (count <= most_nodes)
        return 0;
    g_autofree double *sorted = g_new(double, count);
    for (guint i = 0; i < count; i++)
        sorted[i] = flame->notes[i].share;
    qsort(sorted, count, sizeof *sorted, widest_first);
    return sorted[most_nodes];
}

int64_t page_key(uint64_t key)
{
    return (int64_t)(key % (UINT64_C(1) << 48));
}

static uint64_t frame_key_of(const struct call_node *node)
{
    return node->frame ? node->frame->key : key_with_number(node->key, 1);
}

static struct frame_sum *sum_of(struct flame *flame, const struct call_node *node)
{
    struct frame_sum *sum =
        row_with_key(flame->sums, flame->all_sums, frame_key_of(node), sizeof *sum);
    sum->first = sum->first ? sum->first : node;
    return sum;
}

static int64_t frame_index(struct flame *flame, struct frame_sum *sum)
{
    if (!sum->index) {
        g_ptr_array_add(flame->frames, sum);
        sum->index = flame->frames->len;
    }
    return sum->index - 1;
}

static struct sampled_side side_at(const struct side *side, uint64_t key)
{
    static const struct site_figures nothing;
    const struct call_node *node = call_tree_find(side->tree, key);
    return (struct sampled_side){node ? &node->figures : &nothing, side->blame};
}

int64_t estimated_bits(const struct site_figures *figures)
{
    int64_t bits = 0;
    for (int metric = 0; metric < SITE_METRICS; metric++)
        bits |= figures->estimated[metric] << metric;
    return bits;
}

static void emit_changes(const struct flame *flame, uint64_t key)
{
    struct sampled_side old = side_at(flame->old, key);
    struct sampled_side new = side_at(flame->new, key);
    for (enum metric metric = 0; metric < SITE_METRICS; metric++) {
        struct change change = sampled_change(&old, &new, metric, flame->tree->nodes->len);
        emit_integer(flame->json, NULL, change.new);
        emit_integer(flame->json, NULL, change.old);
        emit_integer(flame->json, NULL, significant_size(&change) != 0);
    }
}

static void emit_values(const struct flame *flame, const struct call_node *node)
{
    if (flame->old) {
        emit_changes(flame, node->key);
        return;
    }
    for (int metric = 0; metric < SITE_METRICS; metric++)
        emit_integer(flame->json, NULL, node->figures.value[metric]);
}

static void emit_nodes(struct flame *flame, double least_share)
{
    const struct call_tree *tree = flame->tree;
    struct node_notes *notes = flame->notes;
    guint count = 0;
    EMIT_ARRAY (flame->json, "nodes", JSON_ONE_LINE)
        for (guint i = 0; i < tree->nodes->len; i++) {
            const struct call_node *node = call_tree_node(tree, i);
            notes[i].kept =
                i == CALL_ROOT || (notes[node->parent].kept && notes[i].share > least_share);
            notes[i].place = notes[i].kept ? count++ : notes[node->parent].place;
            if (!notes[i].kept)
                continue;
            emit_integer(flame->json, NULL, notes[node->parent].place);
            emit_integer(flame->json, NULL, frame_index(flame, sum_of(flame, node)));
            emit_values(flame, node);
            emit_integer(flame->json, NULL, estimated_bits(&node->figures));
        }
}

/* Past `most` stacks, the rest of a moment goes to the root. */
static void emit_held_nodes(struct json_writer *json, const GArray *moment,
                            const struct node_notes *notes, guint most)
{
    int64_t rest = 0;
    EMIT_ARRAY (json, NULL, JSON_ONE_LINE) {
        FOR_EACH_ITEM (const struct held_node, held, moment) {
            if (held >= &g_array_index(moment, struct held_node, MIN(most, moment->len))) {
                rest += held->bytes;
                continue;
            }
            emit_integer(json, NULL, notes[held->node].place);
            emit_integer(json, NULL, held->bytes);
            emit_integer(json, NULL, held->estimated);
        }
        emit_integer(json, NULL, CALL_ROOT);
        emit_integer(json, NULL, rest);
        emit_integer(json, NULL, false);
    }
}

static void add_call(struct flame *flame, struct frame_sum *sum, const struct call_node *node)
{
    const struct site_figures *sides[] = {
        flame->new ? side_at(flame->new, node->key).figures : &node->figures,
        flame->old ? side_at(flame->old, node->key).figures : NULL};
    for (int side = 0; side < 2 && sides[side]; side++)
        for (int metric = 0; metric < SITE_METRICS; metric++)
            sum->values[side][metric] += sides[side]->value[metric];
    sum->estimated |= estimated_bits(&node->figures);
}

/* Walks the whole tree depth first, so that a recursive function counts once. */
static void sum_frames(struct flame *flame)
{
    const struct call_tree *tree = flame->tree;
    struct node_notes *notes = flame->notes;
    for (guint i = tree->nodes->len - 1; i > CALL_ROOT; i--) {
        guint *first = &notes[call_tree_node(tree, i)->parent].first_callee;
        notes[i].next_callee = *first;
        *first = i;
    }
    for (guint at = notes[CALL_ROOT].first_callee; at != CALL_ROOT;) {
        struct frame_sum *sum = notes[at].sum = sum_of(flame, call_tree_node(tree, at));
        if (sum->open_calls++ == 0) {
            add_call(flame, sum, call_tree_node(tree, at));
            sum->share_ppb += llround(fmin(notes[at].share, 1) * 1e9);
        }
        guint next = notes[at].first_callee;
        for (; !next && at != CALL_ROOT; at = call_tree_node(tree, at)->parent) {
            notes[at].sum->open_calls--;
            next = notes[at].next_callee;
        }
        at = next;
    }
}

/* A function can be large although each of its calls is too narrow to keep. */
static void list_large_frames(struct flame *flame, guint most)
{
    SORT_POINTERS(flame->all_sums, struct frame_sum, share_ppb, LARGEST_FIRST);
    for (guint i = 0; i < MIN(flame->all_sums->len, most); i++)
        frame_index(flame, flame->all_sums->pdata[i]);
}

static void emit_frames(const struct flame *flame, bool with_sums)
{
    EMIT_ARRAY (flame->json, "frames", JSON_ONE_LINE)
        FOR_EACH_POINTER (const struct frame_sum, sum, flame->frames) {
            const struct call_node *node = sum->first;
            emit_open(flame->json, NULL, '[', JSON_ONE_LINE);
            emit_text(flame->json, NULL, node->name);
            emit_text(flame->json, NULL, node->frame ? base_name(node->frame->file) : "");
            emit_text(flame->json, NULL,
                      node->frame && node->frame->location ? node->frame->module : "");
            emit_integer(flame->json, NULL, page_key(frame_key_of(node)));
            if (with_sums)
                emit_integer(flame->json, NULL, sum->estimated);
            for (int side = 0; with_sums && side < (flame->old ? 2 : 1); side++)
                for (int metric = 0; metric < SITE_METRICS; metric++)
                    emit_integer(flame->json, NULL, sum->values[side][metric]);
            emit_close(flame->json, ']');
        }
}

static void emit_graph(struct flame flame, guint most_nodes)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    flame.frames = frames;
    g_autoptr(GPtrArray) all_sums = g_ptr_array_new_with_free_func(g_free);
    flame.all_sums = all_sums;
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    flame.sums = sums;
    flame.notes = g_new0(struct node_notes, flame.tree->nodes->len);
    find_shares(&flame);
    double least_share = cutting_share(&flame, most_nodes);
    emit_open(flame.json, "flame", '{', JSON_LINES);
    emit_flag(flame.json, "is_diff", flame.old);
    emit_integer(flame.json, "cut_millionths", llround(ceil(fmin(least_share, 1) * 1e6)));
    emit_nodes(&flame, least_share);
    if (least_share > 0) {
        sum_frames(&flame);
        list_large_frames(&flame, most_nodes / NODES_PER_SUMMED_FRAME);
    }
    emit_frames(&flame, least_share > 0);
    EMIT_ARRAY (flame.json, "moments", JSON_LINES)
        for (guint i = 0; flame.moments && i < flame.moments->len; i++)
            emit_held_nodes(flame.json, flame.moments->pdata[i], flame.notes,
                            MAX(most_nodes / flame.moments->len, LEAST_HOLDINGS));
    emit_close(flame.json, '}');
    g_free(flame.notes);
}

static GPtrArray *place_moments(struct call_tree *tree, const struct moment_sites *sites)
{
    GPtrArray *moments = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    FOR_EACH (moment, sites->process.sites.moments) {
        GArray *nodes = g_array_new(FALSE, FALSE, sizeof(struct held_node));
        struct blame blame = moment_blame(sites, moment);
        FOR_EACH (site, blame.sites) {
            struct site_figures figures = site_figures_to(site, site->full_stack->depth);
            struct held_node held = {call_tree_place(tree, site), figures.value[METRIC_MOMENT],
                                     figures.estimated[METRIC_MOMENT]};
            g_array_append_val(nodes, held);
        }
        SORT_ITEMS(nodes, struct held_node, bytes, LARGEST_FIRST);
        g_ptr_array_add(moments, nodes);
    }
    return moments;
}

/* `second` may be NULL. */
static struct call_tree *tree_of(const struct blame *first, const struct blame *second,
                                 bool by_program)
{
    struct call_tree *tree = call_tree_new(by_program);
    call_tree_add(tree, first);
    if (second)
        call_tree_add(tree, second);
    call_tree_accumulate(tree);
    return tree;
}

void emit_flame(struct json_writer *json, const struct profile *profile, const struct blame *blame,
                const struct moment_sites *moment_sites, guint most_nodes)
{
    g_autoptr(CallTree) tree = tree_of(blame, NULL, has_several_programs(profile));
    g_autoptr(GPtrArray) moments = moment_sites ? place_moments(tree, moment_sites) : NULL;
    emit_graph((struct flame){.json = json, .tree = tree, .moments = moments}, most_nodes);
}

void emit_flame_diff(struct json_writer *json, const struct blame *old, const struct blame *new)
{
    g_autoptr(CallTree) both_tree = tree_of(old, new, false);
    g_autoptr(CallTree) old_tree = tree_of(old, NULL, false);
    g_autoptr(CallTree) new_tree = tree_of(new, NULL, false);
    emit_graph((struct flame){.json = json,
                              .tree = both_tree,
                              .old = &(struct side){old_tree, old},
                              .new = &(struct side){new_tree, new}},
               MAX_PAGE_NODES / 2);
}
