#include "report/analysis/suppressions.h"

#include "report/input/text_file.h"

#define PREFIX "leak:"

enum { MAX_FILE_BYTES = MIB, QUOTED_BYTES = 60 };

const struct option_row suppression_option_rows[] = {
    {"suppressions", .kind = OPTION_REPEATED, .value_name = "FILE",
     .help = "Set aside the leaks that this LeakSanitizer file matches. May be repeated."},
    {0},
};

/* A # with no blank before it is a letter, as in {lambda()#1}. */
static void cut_comment(char *line)
{
    char *mark = strchr(line, '#');
    while (mark && mark > line && !g_ascii_isspace(mark[-1]))
        mark = strchr(mark + 1, '#');
    if (mark)
        *mark = '\0';
    g_strchomp(line);
}

static bool parse_line(char *line, GPtrArray *patterns, GError **error)
{
    cut_comment(line);
    if (!*line)
        return true;
    if (!g_str_has_prefix(line, PREFIX))
        return fail(error, "expected " PREFIX "PATTERN, not '%.*s'", QUOTED_BYTES, line);
    const char *pattern = g_strchug(line + strlen(PREFIX));
    if (!*pattern)
        return fail(error, PREFIX " needs a pattern");
    g_ptr_array_add(patterns, g_strdup(pattern));
    return true;
}

bool suppressions_parse(const char *text, size_t bytes, GPtrArray *patterns, GError **error)
{
    g_auto(GStrv) lines = text_lines(text, bytes, error);
    int at = 0;
    while (lines && lines[at] && parse_line(lines[at], patterns, error))
        at++;
    return (lines && !lines[at]) || fail_within(error, "%d: ", at + 1);
}

static bool load_file(const char *path, GPtrArray *patterns, GError **error)
{
    g_autoptr(GString) text = text_file_read(path, MAX_FILE_BYTES, error);
    if (!text)
        return false;
    return suppressions_parse(text->str, text->len, patterns, error) ||
           fail_within(error, "%s:", path);
}

GPtrArray *suppressions_load(const struct repeated_text *paths, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < paths->count; i++)
        if (!load_file(paths->rows[i], patterns, error))
            return NULL;
    return g_steal_pointer(&patterns);
}

bool suppression_matches(const char *pattern, const char *text)
{
    if (!text || !*text)
        return false;
    const char *end = text + strlen(text);
    bool anchored = *pattern == '^';
    for (pattern += anchored;; anchored = false) {
        size_t length = strcspn(pattern, "*");
        size_t room = (size_t)(end - text);
        /* Any other $ is a letter, as in clang's names for lambdas. */
        if (!pattern[length] && g_str_has_suffix(pattern, "$")) {
            length--;
            return (anchored ? room == length : room >= length) &&
                   memcmp(end - length, pattern, length) == 0;
        }
        const char *found = memmem(text, anchored ? MIN(room, length) : room, pattern, length);
        if (!found || !pattern[length])
            return found != NULL;
        text = found + length;
        pattern += length + 1;
    }
}

static bool any_matches(const GPtrArray *patterns, const char *text)
{
    for (guint i = 0; i < patterns->len; i++)
        if (suppression_matches(patterns->pdata[i], text))
            return true;
    return false;
}

static bool location_matches(const GPtrArray *patterns, const struct call_sites *sites,
                             const struct location_row *location)
{
    FOR_EACH (line, location->lines)
        if (any_matches(patterns, line->function) || any_matches(patterns, line->file))
            return true;
    return location->module != NO_MODULE &&
           any_matches(patterns, sites->modules.rows[location->module].path);
}

/* What is set aside of one stack's lost blocks. */
struct suppressed {
    bool matches; /* all of them; otherwise: */
    int64_t blocks;
    int64_t bytes;
};

/* Returns one for NO_NODE, then one for each node. */
static struct suppressed *judge_stacks(const GPtrArray *patterns, const struct call_sites *sites)
{
    bool *locations = g_new0(bool, sites->locations.count);
    for (size_t i = 0; i < sites->locations.count; i++)
        locations[i] = location_matches(patterns, sites, &sites->locations.rows[i]);
    struct suppressed *stacks = g_new0(struct suppressed, sites->nodes.count + 1);
    for (size_t i = 0; i < sites->nodes.count; i++) {
        const struct node_row *node = &sites->nodes.rows[i];
        stacks[i + 1].matches = locations[node->location] || stacks[node->caller + 1].matches;
    }
    g_free(locations);
    return stacks;
}

/* The rows that it uses are dropped, so that a saved result can be suppressed again. */
static void judge_indirect_blocks(struct process *process, struct suppressed *stacks)
{
    size_t kept = 0;
    FOR_EACH (row, process->leaks.indirect) {
        if (larger(row->node, row->lost_node) >= (int64_t)process->sites.nodes.count)
            continue;
        struct suppressed *stack = &stacks[row->node + 1];
        if (stacks[row->lost_node + 1].matches) {
            stack->blocks += row->blocks;
            stack->bytes += row->bytes;
        } else if (!stack->matches) {
            process->leaks.indirect.rows[kept++] = *row;
        }
    }
    process->leaks.indirect.count = kept;
}

static void suppress(const GPtrArray *patterns, struct process *process)
{
    struct suppressed *stacks = judge_stacks(patterns, &process->sites);
    judge_indirect_blocks(process, stacks);
    FOR_EACH (row, process->sites.rows) {
        struct suppressed *stack = &stacks[row->node + 1];
        if (stack->matches)
            *stack = (struct suppressed){true, row->lost_blocks, row->lost_bytes};
        int64_t blocks = smaller(row->lost_blocks, stack->blocks);
        int64_t bytes = smaller(row->lost_bytes, stack->bytes);
        stack->blocks -= blocks;
        stack->bytes -= bytes;
        row->lost_blocks -= blocks;
        row->lost_bytes -= bytes;
        process->leaks.suppressed_blocks += blocks;
        process->leaks.suppressed_bytes += bytes;
    }
    g_free(stacks);
}

void suppressions_apply(const GPtrArray *patterns, struct profile *profile)
{
    FOR_EACH (process, profile->processes)
        if (patterns->len > 0 && process->leaks.measured)
            suppress(patterns, process);
}
