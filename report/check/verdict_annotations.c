/* The workflow commands with which GitHub Actions marks lines of a pull request. */
#include "report/check/verdict.h"

#define IN_MESSAGE "%\r\n"
#define IN_PROPERTY IN_MESSAGE ":,"

static void write_encoded(struct writer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        char code[sizeof "%00"];
        g_snprintf(code, sizeof code, strchr(special, *text) ? "%%%02X" : "%c", *text);
        write_text(out, code);
    }
}

/* GitHub wants a path from the root of the checkout. NULL for a file outside it. */
static char *path_in_checkout(const char *file)
{
    const char *workspace = g_getenv("GITHUB_WORKSPACE");
    g_autofree char *root = g_canonicalize_filename(workspace ? workspace : ".", NULL);
    g_autofree char *path = g_canonicalize_filename(file, root);
    size_t length = strlen(root);
    bool inside = strncmp(path, root, length) == 0 && path[length] == '/';
    return inside && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? printable(path + length + 1)
                                                               : NULL;
}

static void write_place(struct writer *out, const struct finding *finding)
{
    FOR_EACH_CULPRIT (culprit, finding) {
        g_autofree char *path = *culprit->file ? path_in_checkout(culprit->file) : NULL;
        if (!path)
            continue;
        write_text(out, ",file=");
        write_encoded(out, path, IN_PROPERTY);
        if (culprit->line > 0)
            write_format(out, ",line=%ld", culprit->line);
        return;
    }
}

/* Frees the message. */
static void annotate(struct writer *out, const char *level, const struct verdict *verdict,
                     const struct finding *finding, char *message)
{
    write_format(out, "::%s title=Heap of ", level);
    write_encoded(out, verdict->program, IN_PROPERTY);
    if (finding)
        write_place(out, finding);
    write_text(out, "::");
    write_encoded(out, message, IN_MESSAGE);
    write_text(out, "\n");
    g_free(message);
}

/* GitHub shows so many of a level for each step. If there are more, the last counts the rest. */
static void annotate_level(struct writer *out, const char *level, const struct verdict *verdict,
                           const GPtrArray *findings)
{
    enum { MOST_SHOWN = 10 };
    guint shown = findings->len > MOST_SHOWN ? MOST_SHOWN - 1 : findings->len;
    for (guint i = 0; i < shown; i++)
        annotate(out, level, verdict, findings->pdata[i], finding_story(findings->pdata[i]));
    if (shown < findings->len)
        annotate(
            out, level, verdict, NULL,
            g_strdup_printf("and %u more; see the summary of this job", findings->len - shown));
}

void verdict_write_annotations(struct writer *out, const struct verdict *verdict)
{
    /* A workflow command must start a line, and the program may have left one unfinished. */
    write_text(out, "\n");
    if (verdict->problem) {
        annotate(out, "error", verdict, NULL, verdict_headline(verdict));
        return;
    }
    g_autoptr(GPtrArray) worst = findings_worst_first(verdict->findings);
    g_autoptr(GPtrArray) failures = g_ptr_array_new();
    g_autoptr(GPtrArray) improvements = g_ptr_array_new();
    FOR_EACH_POINTER (struct finding, finding, worst)
        if (finding_fails(finding) || finding->outcome == OUTCOME_IMPROVED)
            g_ptr_array_add(finding_fails(finding) ? failures : improvements, finding);
    annotate_level(out, "error", verdict, failures);
    annotate_level(out, "notice", verdict, improvements);
}
