#include "tests/support/sites.h"

#include "tests/support/test.h"

#include <inttypes.h>

json_t *named_processes(const char *path)
{
    struct job *report = assert_status(RUN(HEAPTALLY, "report", "--format=json", path), 0);
    return value_at(parse_json(report->out), "processes");
}

char *stack_of(json_t *site)
{
    GString *text = g_string_new("");
    size_t i;
    json_t *frame;
    json_array_foreach (value_at(site, "frames"), i, frame)
        g_string_append_printf(text, "%s ", string_at(frame, "function"));
    return keep(g_string_free(text, false));
}

int64_t sum_of_sites(json_t *process, const char *pattern, const char *figure)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    int64_t sum = 0;
    size_t i;
    json_t *site;
    json_array_foreach (value_at(process, "sites"), i, site)
        sum += g_regex_match(regex, stack_of(site), 0, NULL) ? int_at(site, figure) : 0;
    return sum;
}

void sites_assert(json_t *process, const char *pattern, const char *figure, int64_t expected,
                  const char *file, int line)
{
    int64_t sum = sum_of_sites(process, pattern, figure);
    ck_assert_msg(sum == expected, "%s:%d: %s of /%s/ is %" PRId64 ", not %" PRId64, file, line,
                  figure, pattern, sum, expected);
}
