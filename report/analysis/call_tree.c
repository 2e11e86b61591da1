#include "report/analysis/call_tree.h"

static guint add_node(struct call_tree *tree, const struct call_node *node)
{
    guint index = tree->nodes->len;
    g_hash_table_insert(tree->indexes, GSIZE_TO_POINTER(node->key), GUINT_TO_POINTER(index));
    g_array_append_vals(tree->nodes, node, 1);
    return index;
}

static bool find_index(const struct call_tree *tree, uint64_t key, guint *index)
{
    void *value = NULL;
    if (!g_hash_table_lookup_extended(tree->indexes, GSIZE_TO_POINTER(key), NULL, &value))
        return false;
    *index = GPOINTER_TO_UINT(value);
    return true;
}

struct call_tree *call_tree_new(bool by_program)
{
    struct call_tree *tree = g_new(struct call_tree, 1);
    *tree = (struct call_tree){g_array_new(FALSE, FALSE, sizeof(struct call_node)),
                               g_hash_table_new(NULL, NULL), by_program, false};
    add_node(tree, &(struct call_node){.name = "all"});
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    g_array_unref(tree->nodes);
    g_hash_table_unref(tree->indexes);
    g_free(tree);
}

static guint program_index(struct call_tree *tree, const char *program)
{
    guint index = CALL_ROOT;
    uint64_t key = key_with_text(1, program);
    if (tree->by_program && !find_index(tree, key, &index))
        index = add_node(tree, &(struct call_node){.name = program, .key = key});
    return index;
}

/* Walks outwards only until it meets a node, so the work grows with the tree and not with the sum
 * of the stacks' depths. `missing` is empty before and after. */
static guint stack_index(struct call_tree *tree, const struct site *site, GPtrArray *missing)
{
    guint index = program_index(tree, site->process->program);
    uint64_t top_key = call_tree_node(tree, index)->key;
    for (const struct stack *at = site->stack;
         at && !find_index(tree, key_with_number(top_key, at->key), &index); at = at->caller)
        g_ptr_array_add(missing, (void *)at);
    while (missing->len > 0) {
        const struct stack *at = g_ptr_array_steal_index(missing, missing->len - 1);
        index = add_node(tree, &(struct call_node){.name = at->frame->name,
                                                   .frame = at->frame,
                                                   .key = key_with_number(top_key, at->key),
                                                   .parent = index});
    }
    return index;
}

void call_tree_add(struct call_tree *tree, const struct blame *blame)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    tree->only_sampled |= blame->only_sampled;
    FOR_EACH (site, blame->sites) {
        struct site_figures figures = site_figures_to(site, site->full_stack->depth);
        guint index = stack_index(tree, site, missing);
        site_figures_add(&call_tree_node(tree, index)->figures, &figures);
    }
}

guint call_tree_place(struct call_tree *tree, const struct site *site)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    return stack_index(tree, site, missing);
}

static struct site_figures as_exact(struct site_figures figures)
{
    memset(figures.variance, 0, sizeof figures.variance);
    memset(figures.estimated, 0, sizeof figures.estimated);
    figures.depth = 0;
    return figures;
}

void call_tree_accumulate(struct call_tree *tree)
{
    for (guint i = tree->nodes->len - 1; i > CALL_ROOT; i--) {
        const struct call_node *node = call_tree_node(tree, i);
        struct call_node *parent = call_tree_node(tree, node->parent);
        /* The sum of a whole program depends on no frame. */
        struct site_figures part =
            parent->frame || tree->only_sampled ? node->figures : as_exact(node->figures);
        site_figures_add(&parent->figures, &part);
    }
}

const struct call_node *call_tree_find(const struct call_tree *tree, uint64_t key)
{
    guint index = CALL_ROOT;
    return find_index(tree, key, &index) ? call_tree_node(tree, index) : NULL;
}
