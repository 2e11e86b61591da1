#include "report/html/flame.h"

#include "report/diff/site_changes.h"

#include <math.h>

enum { LEFT_OUT = -1 };

struct flame {
    struct json_writer *json;
    const struct call_tree *tree;
    const struct call_tree *old; /* or NULL */
    GPtrArray *frames;           /* the first node of each */
    GHashTable *frame_indexes;   /* by the frame's key, from 1 */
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

static guint frame_index(struct flame *flame, const struct call_node *node)
{
    void *key = GSIZE_TO_POINTER(node->frame ? node->frame->key : key_with_number(node->key, 1));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(flame->frame_indexes, key));
    if (!number) {
        g_ptr_array_add(flame->frames, (void *)node);
        number = flame->frames->len;
        g_hash_table_insert(flame->frame_indexes, key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static void emit_values(const struct flame *flame, const struct call_node *node)
{
    const struct call_node *old = flame->old ? call_tree_find(flame->old, node->key) : NULL;
    for (int metric = 0; metric < SITE_METRICS; metric++) {
        struct change change = {.old = old ? old->figures.value[metric] : 0,
                                .noise = NOISE_ERRORS *
                                         error_of_variance(node->figures.variance[metric])};
        change.new = node->figures.value[metric] - change.old;
        emit_integer(flame->json, NULL, change.new);
        if (flame->old) {
            emit_integer(flame->json, NULL, change.old);
            emit_integer(flame->json, NULL, change_found(&change) != 0);
        }
    }
}

static void emit_nodes(struct flame *flame, double least_share)
{
    const struct call_tree *tree = flame->tree;
    g_autofree int *places = g_new0(int, tree->nodes->len);
    int count = 0;
    emit_open(flame->json, "nodes", '[', JSON_ONE_LINE);
    for (guint i = 0; i < tree->nodes->len; i++) {
        const struct call_node *node = call_tree_node(tree, i);
        bool kept =
            i == CALL_ROOT || (places[node->parent] != LEFT_OUT && share_of(tree, i) > least_share);
        places[i] = kept ? count++ : LEFT_OUT;
        if (!kept)
            continue;
        emit_integer(flame->json, NULL, places[node->parent]);
        emit_integer(flame->json, NULL, frame_index(flame, node));
        emit_values(flame, node);
    }
    emit_close(flame->json, ']');
}

static void emit_frames(const struct flame *flame)
{
    emit_open(flame->json, "frames", '[', JSON_ONE_LINE);
    for (guint i = 0; i < flame->frames->len; i++) {
        const struct call_node *node = flame->frames->pdata[i];
        emit_open(flame->json, NULL, '[', JSON_ONE_LINE);
        emit_text(flame->json, NULL, node->name);
        emit_text(flame->json, NULL, node->frame ? base_name(node->frame->file) : "");
        emit_text(flame->json, NULL,
                  node->frame && node->frame->location ? node->frame->module : "");
        emit_close(flame->json, ']');
    }
    emit_close(flame->json, ']');
}

static void emit_tree(struct json_writer *json, const struct call_tree *tree,
                      const struct call_tree *old, guint most_nodes)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GHashTable) frame_indexes = g_hash_table_new(NULL, NULL);
    struct flame flame = {json, tree, old, frames, frame_indexes};
    double least_share = cutting_share(tree, most_nodes);
    emit_open(json, "flame", '{', JSON_LINES);
    emit_flag(json, "is_diff", old);
    emit_integer(json, "cut_millionths", llround(ceil(fmin(least_share, 1) * 1e6)));
    emit_nodes(&flame, least_share);
    emit_frames(&flame);
    emit_close(json, '}');
}

void emit_flame(struct json_writer *json, const struct call_tree *tree, guint most_nodes)
{
    emit_tree(json, tree, NULL, most_nodes);
}

void emit_flame_diff(struct json_writer *json, const struct call_tree *both,
                     const struct call_tree *old)
{
    emit_tree(json, both, old, MAX_PAGE_NODES / 2);
}
