#include "report/check/reports.h"

#include "report/check/check_page.h"
#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* `format` is NULL for the page, which takes more than the verdict. */
static bool save(const char *path, verdict_format *format, const struct check *check,
                 GError **error)
{
    if (!path)
        return true;
    const char *inputs[] = {check->plan.baseline_path ? check->plan.baseline_path : "",
                            check->plan.budget_path ? check->plan.budget_path : "", NULL};
    struct output output;
    if (!output_open(&output, path, (char *const *)inputs, MODE_SHARED, error))
        return false;
    if (format)
        format(&output.writer, &check->verdict);
    else
        check_write_page(&output.writer, check);
    return output_close(&output, error);
}

/* The summary is appended to, since one step may hold several checks. Each leaves half of the
 * room for what follows. */
static bool tell_github(const struct check *check, GError **error)
{
    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    if (!save("-", verdict_write_annotations, check, error))
        return false;
    if (!path || !*path)
        return true;
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, MODE_SHARED);
    if (fd < 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    struct output output;
    int64_t room = larger(MOST_SUMMARY_BYTES - larger(lseek(fd, 0, SEEK_END), 0), 0);
    if (!verdict_write_markdown_within(output_to_open_file(&output, fd, path), &check->verdict,
                                       (size_t)room / 2))
        say("the summary of this step is nearly %s, so this check is left out of it",
            as_bytes(MOST_SUMMARY_BYTES).text);
    return output_close(&output, error);
}

bool reports_save(const struct report_requests *wanted, const struct check *check, GError **error)
{
    return save(wanted->junit, verdict_write_junit, check, error) &&
           save(wanted->markdown, verdict_write_markdown, check, error) &&
           save(wanted->json, verdict_write_json, check, error) &&
           save(wanted->html, NULL, check, error) && (!wanted->github || tell_github(check, error));
}
