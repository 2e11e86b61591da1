#include "report/check/reports.h"

#include "report/check/page.h"
#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool open_report(struct output *output, const char *path, const struct check_plan *plan,
                        GError **error)
{
    const char *inputs[] = {plan->baseline_path ? plan->baseline_path : "",
                            plan->budget_path ? plan->budget_path : "", NULL};
    return output_open(output, path, (char *const *)inputs, MODE_SHARED, error);
}

static bool save_verdict(const char *path, verdict_format *format, const struct check *check,
                         GError **error)
{
    struct output output;
    if (!path)
        return true;
    if (!open_report(&output, path, &check->plan, error))
        return false;
    format(&output.writer, &check->verdict);
    return output_close(&output, error);
}

static bool save_page(const char *path, const struct check *check, GError **error)
{
    struct output output;
    if (!path || check->verdict.problem)
        return true;
    if (!open_report(&output, path, &check->plan, error))
        return false;
    check_write_page(&output.writer, check);
    return output_close(&output, error);
}

/* The summary is appended to, since one step may hold several checks. */
static bool tell_github(const struct check *check, GError **error)
{
    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    if (!save_verdict("-", verdict_write_annotations, check, error))
        return false;
    if (!path || !*path)
        return true;
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, MODE_SHARED);
    if (fd < 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    char buffer[16 * KIB];
    struct writer out = writer_to_file(fd, buffer, sizeof buffer);
    verdict_write_markdown(&out, &check->verdict);
    int cause = -writer_flush(&out);
    close(fd);
    return !cause || fail(error, "cannot write %s: %s", path, g_strerror(cause));
}

bool reports_save(const struct report_requests *wanted, const struct check *check, GError **error)
{
    return save_verdict(wanted->junit, verdict_write_junit, check, error) &&
           save_verdict(wanted->markdown, verdict_write_markdown, check, error) &&
           save_verdict(wanted->json, verdict_write_json, check, error) &&
           save_page(wanted->html, check, error) && (!wanted->github || tell_github(check, error));
}
