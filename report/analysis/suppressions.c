#include "report/analysis/suppressions.h"

#include "report/arrays.h"
#include "report/input/text_file.h"
#include "stats/blame/suppress.h"
#include "stats/blame/suppression.h"
#include "stats/settings/lsan_options.h"
#include "stats/sort.h"

enum { QUOTED_BYTES = 60 };

const struct option_row suppression_option_rows[] = {
    {"suppressions", .kind = OPTION_REPEATED, .value_name = "FILE",
     .help = "Set aside the leaks that this LeakSanitizer file matches. May be repeated."},
    {0},
};

static bool parse_line(char *line, GPtrArray *patterns, GError **error)
{
    const char *pattern;
    line = suppression_parse(line, &pattern);
    if (!*line)
        return true;
    if (!pattern)
        return fail(error, "expected " SUPPRESSION_PREFIX "PATTERN, not '%.*s'", QUOTED_BYTES,
                    line);
    if (!*pattern)
        return fail(error, SUPPRESSION_PREFIX " needs a pattern");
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
    g_autoptr(GString) text = text_file_read(path, MAX_SUPPRESSION_FILE_BYTES, error);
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

void suppressions_pass_on(const struct repeated_text *paths)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < paths->count; i++)
        g_string_append_printf(lines, "%s\n", paths->rows[i]);
    if (paths->count > 0)
        g_setenv(SUPPRESSIONS_VARIABLE, lines->str, TRUE);
}

bool suppressions_are_due(const GPtrArray *patterns, const struct profile *profile)
{
    return ANY(process, profile->processes,
               process->leaks.lost_blocks > 0 &&
                   patterns->len + process->leaks.suppressions.count > 0);
}

static const struct process *parent_of(const struct process *child, const struct profile *profile)
{
    FOR_EACH (process, profile->processes)
        if (process->pid == child->ppid && process->leaks.suppressed_blocks > 0 &&
            g_strcmp0(process->host, child->host) == 0)
            return process;
    return NULL;
}

/* A forked child has no stacks for what it inherited. What was lost before the fork is still lost
 * at its parent's exit, so as much is set aside as was there. */
static void suppress_inherited(struct process *child, const struct profile *profile)
{
    FOR_EACH (row, child->sites.rows) {
        const struct process *parent =
            row->node == NO_NODE && row->lost_blocks > 0 ? parent_of(child, profile) : NULL;
        if (parent && row->lost_blocks <= parent->leaks.suppressed_blocks &&
            row->lost_bytes <= parent->leaks.suppressed_bytes)
            suppress_in_row(&child->leaks, row, (struct amount){row->lost_blocks, row->lost_bytes});
    }
}

void suppressions_apply(const GPtrArray *patterns, struct profile *profile, struct scratch *scratch)
{
    FOR_EACH (process, profile->processes) {
        if (process->leaks.lost_blocks > 0 || process == profile->processes.rows)
            suppressions_add(&process->leaks, (const char *const *)patterns->pdata, patterns->len,
                             scratch);
        suppress_losses(process);
    }
    FOR_EACH (process, profile->processes)
        if (process->forked)
            suppress_inherited(process, profile);
}

static int most_used_first(const void *a, const void *b)
{
    const struct suppression_row *first = a;
    const struct suppression_row *second = b;
    int order = descending(first->bytes, second->bytes);
    return order ? order : descending(first->blocks, second->blocks);
}

GArray *suppressions_sum(const struct profile *profile)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(struct suppression_row));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal); /* from 1 */
    FOR_EACH (process, profile->processes) {
        FOR_EACH (row, process->leaks.suppressions) {
            size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, row->pattern));
            if (!place) {
                g_array_append_val(sums, *row);
                g_hash_table_insert(places, (void *)row->pattern, GSIZE_TO_POINTER(sums->len));
                continue;
            }
            g_array_index(sums, struct suppression_row, place - 1).blocks += row->blocks;
            g_array_index(sums, struct suppression_row, place - 1).bytes += row->bytes;
        }
    }
    g_array_sort(sums, most_used_first);
    return sums;
}
