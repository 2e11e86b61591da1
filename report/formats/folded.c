/* One line for each stack, "main;load;parse 4096", for flamegraph.pl and the like. */
#include "report/analysis/call_tree.h"
#include "report/formats/format.h"
#include "report/printable.h"

/* flamegraph.pl would take a name's last word for a figure, as in its differential input. */
static bool ends_with_number(const char *name)
{
    const char *space = strrchr(name, ' ');
    return space && !space[1 + strspn(space + 1, "0123456789.")];
}

static const char *folded_name(GHashTable *names, const char *name)
{
    char *folded = g_hash_table_lookup(names, name);
    if (!folded) {
        folded = printable_without(name, ends_with_number(name) ? "; " : ";");
        g_hash_table_insert(names, (void *)name, folded);
    }
    return folded;
}

static void write_path(struct writer *out, const struct call_tree *tree, guint index,
                       GHashTable *names)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (; index != CALL_ROOT; index = call_tree_node(tree, index)->parent)
        g_ptr_array_add(path, (void *)folded_name(names, call_tree_node(tree, index)->name));
    for (guint i = path->len; i-- > 0;)
        write_format(out, "%s%s", (const char *)path->pdata[i], i > 0 ? ";" : "");
}

void format_folded(const struct profile *profile, const struct format_options *options,
                   struct writer *out)
{
    enum metric metric = site_options_metric(options->sites, METRIC_PEAK);
    g_autoptr(Blame) blame = export_blame(profile, options);
    g_autoptr(CallTree) tree = call_tree_new(has_several_programs(profile));
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    call_tree_add(tree, blame);
    for (guint i = 0; i < tree->nodes->len; i++) {
        int64_t value = call_tree_node(tree, i)->figures.value[metric];
        if (value <= 0)
            continue;
        write_path(out, tree, i, names);
        write_format(out, " %ld\n", value);
    }
}
