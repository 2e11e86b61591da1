/* JUnit XML: a test case for each finding. */
#include "report/check/verdict.h"

/* Of printable text, XML forbids only U+FFFE and U+FFFF. */
static char *xml_text(const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    GString *result = g_string_new(escaped);
    g_string_replace(result, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
    g_string_replace(result, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
    return g_string_free(result, FALSE);
}

struct test_case {
    const char *name;
    const char *element; /* "failure", "error", or NULL for a pass */
    const char *message;
    const char *body;
};

static void write_case(struct writer *out, const char *suite, struct test_case test)
{
    g_autofree char *name = xml_text(test.name);
    g_autofree char *message = xml_text(test.message);
    g_autofree char *body = xml_text(test.body);
    write_format(out, "    <testcase classname=\"heaptally.%s\" name=\"%s\">\n", suite, name);
    if (test.element)
        write_format(out, "      <%s message=\"%s\">%s</%s>\n", test.element, message, body,
                     test.element);
    else
        write_format(out, "      <system-out>%s</system-out>\n", body);
    write_text(out, "    </testcase>\n");
}

static void write_finding(struct writer *out, const char *suite, const struct finding *finding,
                          const char *advice)
{
    g_autofree char *title = scope_title(finding->scope);
    g_autofree char *name = finding_has_figures(finding)
                                ? g_strdup_printf("%s: %s%s", title, finding_metric_title(finding),
                                                  finding->budget_line ? ", budget" : "")
                                : g_strdup(title);
    g_autofree char *sentence = finding_sentence(finding);
    g_autofree char *story = finding_story(finding);
    g_autofree char *reach = finding->unsteady ? finding_reach(finding) : NULL;
    bool fails = finding_fails(finding);
    g_autofree char *body = g_strjoin("\n", story, fails ? advice : reach, NULL);
    write_case(out, suite, (struct test_case){name, fails ? "failure" : NULL, sentence, body});
}

void verdict_write_junit(struct writer *out, const struct verdict *verdict)
{
    g_autofree char *suite = xml_text(verdict->program);
    g_autofree char *advice = verdict_advice(verdict);
    int errors = verdict->problem != NULL;
    write_format(out,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                 "  <testsuite name=\"heaptally.%s\" tests=\"%d\" failures=\"%d\" errors=\"%d\">\n",
                 suite, (int)verdict->findings->len + errors, findings_failing(verdict->findings),
                 errors);
    if (verdict->problem)
        write_case(out, suite,
                   (struct test_case){"the check", "error", verdict->problem, verdict->problem});
    FOR_EACH_FINDING (finding, verdict->findings)
        write_finding(out, suite, finding, advice);
    write_text(out, "  </testsuite>\n</testsuites>\n");
}
