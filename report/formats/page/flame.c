#include "report/formats/page/flame.h"

#include "report/analysis/call_tree.h"
#include "report/analysis/change.h"
#include "report/analysis/processes.h"
#include "stats/strings.h"

#include <math.h>

enum { LEFT_OUT = -1 };

struct side {
    const struct call_tree *tree;
    const struct blame *blame;
};

struct flame {
    struct json_writer *json;
    const struct call_tree *tree; /* in a diff, of both profiles together */
    const struct side *old;       /* both are NULL unless it is a diff */
    const struct side *new;
    GPtrArray *frames;         /* the first node of each */
    GHashTable *frame_indexes; /* by the frame's key, from 1 */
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

/* No more than `most_nodes` have a larger share. */
static double cutting_share(const struct call_tree *tree, guint most_nodes)
{
    if (tree->nodes->len <= most_nodes)
        return 0;
    g_autofree double *shares = g_new(double, tree->nodes->len);
    for (guint i = 0; i < tree->nodes->len; i++)
        shares[i] = share_of(tree, i);
    qsort(shares, tree->nodes->len, sizeof *shares, widest_first);
    return shares[most_nodes];
}

static int64_t frame_index(struct flame *flame, const struct call_node *node)
{
    uint64_t key = node->frame ? node->frame->key : key_with_number(node->key, 1);
    int64_t id;
    if (take_id(flame->frame_indexes, key, &id))
        g_ptr_array_add(flame->frames, (void *)node);
    return id - 1;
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
    int *places = g_new0(int, tree->nodes->len);
    int count = 0;
    EMIT_ARRAY (flame->json, "nodes", JSON_ONE_LINE)
        for (guint i = 0; i < tree->nodes->len; i++) {
            const struct call_node *node = call_tree_node(tree, i);
            bool kept = i == CALL_ROOT ||
                        (places[node->parent] != LEFT_OUT && share_of(tree, i) > least_share);
            places[i] = kept ? count++ : LEFT_OUT;
            if (!kept)
                continue;
            emit_integer(flame->json, NULL, places[node->parent]);
            emit_integer(flame->json, NULL, frame_index(flame, node));
            emit_values(flame, node);
            emit_integer(flame->json, NULL, estimated_bits(&node->figures));
        }
    g_free(places);
}

static void emit_frames(const struct flame *flame)
{
    EMIT_ARRAY (flame->json, "frames", JSON_ONE_LINE)
        FOR_EACH_POINTER (const struct call_node, node, flame->frames) {
            emit_open(flame->json, NULL, '[', JSON_ONE_LINE);
            emit_text(flame->json, NULL, node->name);
            emit_text(flame->json, NULL, node->frame ? base_name(node->frame->file) : "");
            emit_text(flame->json, NULL,
                      node->frame && node->frame->location ? node->frame->module : "");
            emit_close(flame->json, ']');
        }
}

static void emit_graph(struct flame flame, guint most_nodes)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GHashTable) frame_indexes = g_hash_table_new(NULL, NULL);
    flame.frames = frames;
    flame.frame_indexes = frame_indexes;
    double least_share = cutting_share(flame.tree, most_nodes);
    emit_open(flame.json, "flame", '{', JSON_LINES);
    emit_flag(flame.json, "is_diff", flame.old);
    emit_integer(flame.json, "cut_millionths", llround(ceil(fmin(least_share, 1) * 1e6)));
    emit_nodes(&flame, least_share);
    emit_frames(&flame);
    emit_close(flame.json, '}');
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
                guint most_nodes)
{
    g_autoptr(CallTree) tree = tree_of(blame, NULL, has_several_programs(profile));
    emit_graph((struct flame){.json = json, .tree = tree}, most_nodes);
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
