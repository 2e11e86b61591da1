/* What a check knows of a command: from one run, from several, or from a baseline. */
#pragma once

#include "report/errors.h"
#include "report/printable.h"

/* Walks a GTree in order. */
#define FOR_EACH_NODE(node, tree) \
    for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))

enum scope_kind { SCOPE_COMMAND, SCOPE_PROGRAM, SCOPE_PHASE, SCOPE_TASK, SCOPE_KINDS };

extern const char *const scope_kind_words[SCOPE_KINDS];

/* The lowest and the highest that were seen. */
struct range {
    int64_t low;
    int64_t high;
};

/* A part of the command that is gated by itself. Every name in a check is printable(). */
struct scope {
    enum scope_kind kind;
    char *name; /* "" for the command */
    struct range of[METRICS];
    /* From a name to int64_t[METRICS], the highest seen. RSS also has kinds of memory there. */
    GTree *functions;
    int64_t processes; /* how many it ran in; not kept in a baseline */
    bool threaded;     /* several threads allocated or mapped in one; not kept either */
};

typedef struct figures {
    GTree *scopes; /* by kind, then name; each is its own key and value */
    /* Lost bytes are known only after a leak scan, and a baseline may be older than a metric. */
    bool has[METRICS];
} Figures;

struct figures *figures_new(void);
void figures_free(struct figures *figures);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Figures, figures_free)

/* Returns NULL if there is none. */
struct scope *figures_find(const struct figures *figures, enum scope_kind kind, const char *name);

/* NULL stands both before the first and after the last. */
struct scope *scope_after(const struct figures *figures, const struct scope *scope);
#define FOR_EACH_SCOPE(each, figures) \
    for (struct scope * (each) = NULL; ((each) = scope_after(figures, each));)

/* Finds the scope, or adds it with zeros. */
struct scope *figures_scope(struct figures *figures, enum scope_kind kind, const char *name);

/* Widens the ranges to take in another run, which has the same scopes. */
void figures_widen(struct figures *figures, const struct figures *run);

/* The first scope of `figures` that `other` lacks, or NULL. */
const struct scope *figures_extra(const struct figures *figures, const struct figures *other);

/* Whether there is just one program, whose figures are then the command's. */
bool has_one_program(const struct figures *figures);

/* Whether a scope of this kind has a figure for the metric. */
bool scope_has(const struct figures *figures, enum scope_kind kind, enum metric metric);

/* Finds a function's figures, or adds them as zeros. */
int64_t *scope_function(struct scope *scope, const char *name);

/* Whether a function's figures say anything of the metric. Those of the heap go together. */
bool explains(const int64_t values[METRICS], enum metric metric);

/* Takes in the functions of another process or, with `keep_highest`, of another run. */
void scope_add_functions(struct scope *scope, const struct scope *other, bool keep_highest);

/* `the command`, or `phase "parse"`. The caller frees it. */
char *scope_title(const struct scope *scope);
