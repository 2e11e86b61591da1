#include "report/formats/text/saved_summary.h"

#include "report/analysis/ranking.h"
#include "report/analysis/resident_holders.h"
#include "report/analysis/stages.h"
#include "report/output.h"
#include "stats/text/summary.h"

#include <unistd.h>

static void summarize(struct process *process, const char *path, struct scratch *scratch)
{
    const struct site_options usual = {0};
    holders_find(process, &usual, scratch);
    stages_find(process, scratch);
    resident_holders_find(process, &usual, scratch);
    first_pinners_find(&(struct profile){{process, 1}}, &usual, scratch);
    struct output output;
    struct writer *out = output_to_stderr(&output);
    summary_write(out, process, path, scratch);
    writer_flush(out);
}

bool tell_of_saved(struct process *process, const char *path, bool with_summary,
                   struct scratch *scratch, GError **error)
{
    if (with_summary)
        summarize(process, path, scratch);
    /* The summary ends with the path, so on a terminal once is enough. */
    return (with_summary && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO)) ||
           output_print_path(path, error);
}
