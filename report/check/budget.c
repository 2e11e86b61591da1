#include "report/check/budget.h"

#include "report/check/lines.h"
#include "report/suggest.h"

struct parser {
    struct budget_line place; /* the line being read, and what the latest heading says */
    GArray *budget;
    GHashTable *taken; /* from a scope and metric to the line that limits it */
};

static bool read_limit(struct parser *parser, const char *key, const char *value, GError **error)
{
    struct budget_line line = parser->place;

    g_autofree char *unquoted = g_shell_unquote(value, NULL);
    bool is_quoted = unquoted && (*value == '"' || *value == '\'');
    if (!metric_parse(key, &line.metric, error) ||
        !amount_parse(line.metric, is_quoted ? unquoted : value, &line.limit, error))
        return false;
    if (line.metric >= COST_METRICS && line.kind > SCOPE_PROGRAM)
        return fail(error, "%s can be limited only for the command or a program",
                    metric_rows[line.metric].phrase);
    g_autofree char *subject = g_strdup_printf("%d %d %s", line.kind, line.metric, line.name);
    int earlier = GPOINTER_TO_INT(g_hash_table_lookup(parser->taken, subject));
    if (earlier)
        return fail(error, "line %d has set '%s' already", earlier, key);
    g_hash_table_insert(parser->taken, g_steal_pointer(&subject), GINT_TO_POINTER(line.line));
    line.name = g_strdup(line.name);
    g_array_append_val(parser->budget, line);
    return true;
}

/* GLib's key files would not do: they give no line numbers, and refuse a limit before any heading
 * or with a colon. */
static bool read_line(struct parser *parser, char *line, GError **error)
{
    struct budget_line *place = &parser->place;
    if (*line == '[') {
        g_clear_pointer(&place->name, g_free);
        place->heading_line = place->line;
        return heading_parse(line, &place->kind, &place->name, error);
    }
    char *sign = line + strcspn(line, "=:");
    if (*sign != '=' && *sign != ':')
        return !*line || fail(error, "'%.80s' is not a limit such as 'peak = 64M'", line);
    *sign = '\0';
    return read_limit(parser, g_strchomp(line), g_strstrip(sign + 1), error);
}

static void clear_line(void *data)
{
    g_free(((struct budget_line *)data)->name);
}

static bool read_lines(char **lines, GArray *budget, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct parser parser = {{.name = g_strdup("")}, budget, taken};
    bool sound = true;
    while (sound && lines[parser.place.line])
        sound = read_line(&parser, lines[parser.place.line++], error);
    g_free(parser.place.name);
    if (!sound)
        return at_line(error, parser.place.line);
    return budget->len > 0 || fail(error, "it sets no limit, such as 'peak = 64M'");
}

GArray *budget_parse(const char *text, size_t length, GError **error)
{
    g_auto(GStrv) lines = lines_split(text, length, error);
    g_autoptr(GArray) budget = g_array_new(FALSE, FALSE, sizeof(struct budget_line));
    g_array_set_clear_func(budget, clear_line);
    return lines && read_lines(lines, budget, error) ? g_steal_pointer(&budget) : NULL;
}

bool budget_limits(const GArray *budget, enum metric metric)
{
    FOR_EACH_ITEM (const struct budget_line, line, budget)
        if (line->metric == metric)
            return true;
    return false;
}

bool budget_may_mean(const struct budget_line *line, const char *name)
{
    g_autofree char *wanted = g_utf8_casefold(line->name, -1);
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_str_equal(folded, wanted);
}

const struct scope *budget_scope(const struct budget_line *line, const struct figures *figures,
                                 GError **error)
{
    const struct scope *found = figures_find(figures, line->kind, line->name);
    if (found)
        return found;
    struct suggestion suggestion = {.typed = line->name};
    int matches = 0;
    FOR_EACH_SCOPE (scope, figures) {
        if (scope->kind != line->kind)
            continue;
        suggestion_consider(&suggestion, scope->name);
        if (budget_may_mean(line, scope->name)) {
            found = scope;
            matches++;
        }
    }
    if (matches == 1)
        return found;
    const char *kind = scope_kind_words[line->kind];
    const char *nearest = found ? found->name : suggestion.best;
    if (nearest)
        fail(error, "%s \"%s\" never ran; did you mean \"%s\"?", kind, line->name, nearest);
    else
        fail(error, "%s \"%s\" never ran", kind, line->name);
    at_line(error, line->heading_line);
    return NULL;
}
