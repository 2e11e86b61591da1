/* Stacks merged from main inwards, by function: the shape of a flame graph. */
#pragma once

#include "report/analysis/blame.h"

enum { CALL_ROOT = 0 };

struct call_node {
    const char *name;
    const struct frame *frame;   /* NULL in the root and in a program's node */
    uint64_t key;                /* the same for the same path in every tree */
    guint parent;                /* an earlier node */
    struct site_figures figures; /* its own, until call_tree_accumulate */
};

typedef struct call_tree {
    GArray *nodes;
    GHashTable *indexes; /* by key */
    bool by_program;
    bool only_sampled; /* as in a blame */
} CallTree;

/* With `by_program` the root's children are the programs, and their children the stacks. */
struct call_tree *call_tree_new(bool by_program);
void call_tree_free(struct call_tree *tree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* The tree then points into the blame. */
void call_tree_add(struct call_tree *tree, const struct blame *blame);

/* The node of a site's stack, which is added with no figures if it is missing. */
guint call_tree_place(struct call_tree *tree, const struct site *site);

/* Adds to each node the figures of all its callees. */
void call_tree_accumulate(struct call_tree *tree);

/* NULL if the tree has no such path. */
const struct call_node *call_tree_find(const struct call_tree *tree, uint64_t key);

static inline struct call_node *call_tree_node(const struct call_tree *tree, guint index)
{
    return &g_array_index(tree->nodes, struct call_node, index);
}
