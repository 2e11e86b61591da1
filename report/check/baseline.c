#include "report/check/baseline.h"

#include "report/check/lines.h"
#include "stats/text/schema.h"

#define SIGNATURE "heaptally-baseline"

enum { BASELINE_VERSION = 1 };

struct parser {
    struct figures *figures;
    struct scope *scope; /* NULL before the first heading */
    bool seen[METRICS];  /* in that scope */
};

static bool read_number(const char *text, int64_t *number, GError **error)
{
    return g_ascii_string_to_signed(text, 10, 0, MAX_AMOUNT, number, NULL) ||
           fail(error, "%.40s is too large", text);
}

static bool read_signature(const char *line, GError **error)
{
    g_auto(GStrv) parts = line_match("^" SIGNATURE "\\s+([0-9]{1,9})$", line);
    if (!parts)
        return fail(error, "this is not a heaptally baseline");
    return g_ascii_strtoll(parts[1], NULL, 10) == BASELINE_VERSION ||
           fail(error, "the baseline has version %s, and this heaptally reads only version %d",
                parts[1], BASELINE_VERSION);
}

/* A metric that was left out would never fail. */
static bool finish_scope(const struct parser *parser, GError **error)
{
    if (!parser->scope)
        return true;
    g_autofree char *title = scope_title(parser->scope);
    FOR_EACH_METRIC (metric, check)
        if (scope_has(parser->figures, parser->scope->kind, metric) && !parser->seen[metric])
            return fail(error, "%s has ended without its %s", title, metric_rows[metric].key);
    return true;
}

static bool read_heading(struct parser *parser, const char *line, GError **error)
{
    enum scope_kind kind;
    g_autofree char *name = NULL;
    if (!finish_scope(parser, error) || !heading_parse(line, &kind, &name, error))
        return false;
    if (figures_find(parser->figures, kind, name))
        return fail(error, "%s is there twice", line);
    if (!parser->scope && kind != SCOPE_COMMAND)
        return fail(error, "[command] must come first");
    parser->scope = figures_scope(parser->figures, kind, name);
    memset(parser->seen, 0, sizeof parser->seen);
    return true;
}

static bool read_range(struct parser *parser, char **parts, GError **error)
{
    enum metric metric;
    if (!metric_parse(parts[1], &metric, error))
        return false;
    parser->figures->has[metric] |= parser->scope->kind == SCOPE_COMMAND;
    if (parser->seen[metric] || !scope_has(parser->figures, parser->scope->kind, metric))
        return fail(error, "%s is there twice, or out of place", parts[1]);
    parser->seen[metric] = true;
    struct range *range = &parser->scope->of[metric];
    return read_number(parts[2], &range->low, error) &&
           read_number(parts[3] ? parts[3] : parts[2], &range->high, error) &&
           (range->low <= range->high || fail(error, "the range runs backwards"));
}

static bool refuse_line(const char *line, GError **error)
{
    return fail(error, "'%.80s' is not a line of a baseline", line);
}

/* The numbers follow the order of the metrics, and the last may be missing in an older baseline. */
static bool read_function(struct parser *parser, char **parts, GError **error)
{
    g_autofree char *name = quoted_read(parts[1]);
    g_auto(GStrv) numbers = g_regex_split_simple("\\s+", g_strchug(parts[2]), G_REGEX_RAW, 0);
    int64_t *values = scope_function(parser->scope, name);
    char **next = numbers;
    FOR_EACH_METRIC (metric, check) {
        if (metric >= SITE_METRICS || (!*next && !metric_rows[metric].in_every_baseline))
            continue;
        if (!*next)
            return refuse_line(parts[0], error);
        if (!read_number(*next++, &values[metric], error))
            return false;
    }
    return !*next || refuse_line(parts[0], error);
}

/* The part that a function or a kind of memory has in a metric that is not the heap's. */
static bool read_part(struct parser *parser, char **parts, GError **error)
{
    enum metric metric;
    if (!metric_parse(parts[1], &metric, error))
        return false;
    if (metric < SITE_METRICS)
        return refuse_line(parts[0], error);
    g_autofree char *name = quoted_read(parts[2]);
    return read_number(parts[3], &scope_function(parser->scope, name)[metric], error);
}

#define DIGITS "\\s*([0-9]++)"

static bool read_line(struct parser *parser, const char *line, GError **error)
{
    if (*line == '[')
        return read_heading(parser, line, error);
    g_auto(GStrv) part = line_match("^(\\w+)\\s*" QUOTED_PATTERN "\\s*=" DIGITS "$", line);
    if (part && parser->scope)
        return read_part(parser, part, error);
    bool is_function = *line == '"';
    g_auto(GStrv) parts =
        line_match(is_function ? "^" QUOTED_PATTERN "\\s*=([\\s0-9]++)$"
                               : "^(\\w+)\\s*=" DIGITS "(?:\\s*\\.\\." DIGITS ")?$",
                   line);
    if (!parts || !parser->scope)
        return refuse_line(line, error);
    return (is_function ? read_function : read_range)(parser, parts, error);
}

static bool read_lines(struct parser *parser, char **lines, GError **error)
{
    int last = 0;
    for (int i = 0; lines[i]; i++) {
        if (!*lines[i])
            continue;
        if (!(last ? read_line(parser, lines[i], error) : read_signature(lines[i], error)))
            return at_line(error, i + 1);
        last = i + 1;
    }
    if (!parser->scope)
        return fail(error, "it holds no figures");
    return finish_scope(parser, error) || at_line(error, last);
}

struct figures *baseline_parse(const char *text, size_t length, GError **error)
{
    g_auto(GStrv) lines = lines_split(text, length, error);
    g_autoptr(Figures) figures = figures_new();
    if (!lines || !read_lines(&(struct parser){.figures = figures}, lines, error))
        return NULL;
    return g_steal_pointer(&figures);
}

/* Only blanks, comments and the mark that opens a merge conflict may come before the signature. */
#define OPENING "\\A(?:\\xef\\xbb\\xbf)?(?:\\s++|(?:[#;]|<{7})[^\\r\\n]*+)*+" SIGNATURE "\\s+[0-9]"

bool baseline_recognise(const char *text, size_t length)
{
    g_autofree char *copy = g_strndup(text, length);
    return length == 0 || g_regex_match_simple(OPENING, copy, G_REGEX_RAW, 0);
}

static void write_parts(GString *text, const struct scope *scope, enum metric metric)
{
    FOR_EACH_NODE (node, scope->functions) {
        const int64_t *values = g_tree_node_value(node);
        if (!explains(values, metric))
            continue;
        g_string_append_printf(text, "%s ", metric_rows[metric].key);
        quoted_write(text, g_tree_node_key(node));
        g_string_append_printf(text, " = %ld\n", values[metric]);
    }
}

static void write_scope(GString *text, const struct figures *figures, const struct scope *scope)
{
    heading_write(g_string_append_c(text, '\n'), scope);
    FOR_EACH_METRIC (metric, check) {
        if (!scope_has(figures, scope->kind, metric))
            continue;
        struct range range = scope->of[metric];
        g_string_append_printf(text, "%s = %ld", metric_rows[metric].key, range.low);
        if (range.high > range.low)
            g_string_append_printf(text, "..%ld", range.high);
        g_string_append_c(text, '\n');
    }
    FOR_EACH_NODE (node, scope->functions) {
        const int64_t *values = g_tree_node_value(node);
        if (!explains(values, METRIC_PEAK))
            continue;
        quoted_write(text, g_tree_node_key(node));
        g_string_append(text, " =");
        FOR_EACH_METRIC (metric, check)
            if (metric < SITE_METRICS && scope_has(figures, scope->kind, metric))
                g_string_append_printf(text, " %ld", values[metric]);
        g_string_append_c(text, '\n');
    }
    FOR_EACH_METRIC (metric, check)
        if (metric >= SITE_METRICS)
            write_parts(text, scope, metric);
}

char *baseline_text(const struct figures *figures)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    SIGNATURE
                    " %d\n"
                    "# Written by heaptally check --update. Functions are not gated: they "
                    "explain a failure.\n",
                    BASELINE_VERSION);
    FOR_EACH_SCOPE (scope, figures)
        write_scope(text, figures, scope);
    return g_string_free(text, FALSE);
}
