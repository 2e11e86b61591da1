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
        g_autofree char *path = culprit->line > 0 ? path_in_checkout(culprit->file) : NULL;
        if (!path)
            continue;
        write_text(out, ",file=");
        write_encoded(out, path, IN_PROPERTY);
        write_format(out, ",line=%ld", culprit->line);
        return;
    }
}

static void annotate(struct writer *out, const char *level, const struct verdict *verdict,
                     const struct finding *finding)
{
    g_autofree char *message = finding ? finding_story(finding) : verdict_headline(verdict);
    write_format(out, "::%s title=Heap of ", level);
    write_encoded(out, verdict->program, IN_PROPERTY);
    if (finding)
        write_place(out, finding);
    write_text(out, "::");
    write_encoded(out, message, IN_MESSAGE);
    write_text(out, "\n");
}

void verdict_write_annotations(struct writer *out, const struct verdict *verdict)
{
    /* A workflow command must start a line, and the program may have left one unfinished. */
    write_text(out, "\n");
    if (verdict->problem)
        annotate(out, "error", verdict, NULL);
    FOR_EACH_FINDING (finding, verdict->findings)
        if (finding_fails(finding) || finding->outcome == OUTCOME_IMPROVED)
            annotate(out, finding_fails(finding) ? "error" : "notice", verdict, finding);
}
