#include "report/check/comments.h"

#include "report/check/lines.h"
#include "report/input/text_file.h"

/* Those of one line. */
struct comments {
    GString *above;
    char *beside; /* or NULL */
    bool is_placed;
};

static void free_comments(void *data)
{
    struct comments *comments = data;
    g_string_free(comments->above, TRUE);
    g_free(comments->beside);
    g_free(comments);
}

/* What a line is about, whatever its figures and its spacing. A heading renews `section`. */
static char *subject_of(const char *line, GString *section)
{
    g_autofree char *code = g_strchomp(g_strndup(line, line_comment_start(line)));
    struct scope scope;
    if (*code == '[' && heading_parse(code, &scope.kind, &scope.name, NULL)) {
        heading_write(g_string_truncate(section, 0), &scope);
        g_free(scope.name);
        return g_strdup(section->str);
    }
    char *sign = strrchr(code, '=');
    if (sign)
        *sign = '\0';
    return g_strconcat(section->str, g_strchomp(code), NULL);
}

/* `own_lines` are those that the new text has anyway. */
static void gather(char **old_lines, char **own_lines, GHashTable *by_subject, GPtrArray *all)
{
    g_autoptr(GString) section = g_string_new(NULL);
    struct comments *next = NULL;
    for (char **lines = old_lines; *lines; lines++) {
        const char *comment = *lines + line_comment_start(*lines);
        bool is_alone = comment == *lines;
        if (is_alone && (!*comment || g_strv_contains((const char **)own_lines, comment)))
            continue;
        if (!next) {
            next = g_new0(struct comments, 1);
            next->above = g_string_new(NULL);
            g_ptr_array_add(all, next);
        }
        if (is_alone) {
            g_string_append_printf(next->above, "%s\n", comment);
            continue;
        }
        next->beside = *comment ? g_strdup(comment) : NULL;
        g_hash_table_insert(by_subject, subject_of(*lines, section), g_steal_pointer(&next));
    }
}

char *comments_carry_over(const char *old_text, const char *text)
{
    g_auto(GStrv) old_lines = text_lines(old_text, strlen(old_text), NULL);
    g_auto(GStrv) lines = text_lines(text, strlen(text), NULL);
    g_autoptr(GHashTable) by_subject = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_comments);
    gather(old_lines, lines, by_subject, all);

    GString *result = g_string_new(NULL);
    g_autoptr(GString) section = g_string_new(NULL);
    /* The text ends with a newline, so its last line is empty. */
    for (char **line = lines; line[0] && line[1]; line++) {
        g_autofree char *subject = line_comment_start(*line) ? subject_of(*line, section) : NULL;
        struct comments *own = subject ? g_hash_table_lookup(by_subject, subject) : NULL;
        g_string_append_printf(result, "%s%s", own ? own->above->str : "", *line);
        if (own && own->beside)
            g_string_append_printf(result, "  %s", own->beside);
        g_string_append_c(result, '\n');
        if (own)
            own->is_placed = true;
    }
    FOR_EACH_POINTER (const struct comments, left, all)
        if (!left->is_placed)
            g_string_append_printf(result, "%s%s%s", left->above->str,
                                   left->beside ? left->beside : "", left->beside ? "\n" : "");
    return g_string_free(result, FALSE);
}
