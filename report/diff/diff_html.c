/* The data of the page that report/formats/page/script/diff.js draws. */
#include "report/diff/diff.h"
#include "report/formats/page/flame.h"
#include "report/formats/page/page.h"

static void emit_calls(struct json_writer *json, const char *key, const struct diff *diff)
{
    emit_open(json, key, '{', JSON_LINES);
    emit_flag(json, "has_stacks", diff->sites.significant);
    emit_flag(json, "estimated", diff->old_blame->estimated || diff->new_blame->estimated);
    emit_flag(json, "only_sampled", diff->old_blame->only_sampled || diff->new_blame->only_sampled);
    emit_text(json, "phase", diff->options->phase);
    emit_flame_diff(json, diff->old_blame, diff->new_blame);
    emit_close(json, '}');
}

void diff_write_page(struct writer *out, const struct diff *diff,
                     const struct page_verdict *verdict)
{
    struct json_writer json = page_begin(out, "diff", diff->metric, verdict);
    emit_combined_timeline(&json, "old_timeline", diff->old);
    emit_combined_timeline(&json, "new_timeline", diff->new);
    emit_calls(&json, "calls", diff);
    if (diff->mapped)
        emit_calls(&json, "mapped_calls", diff->mapped);
    write_text(out, ",\n\"diff\": ");
    diff_write_json(out, diff);
    page_end(&json);
}

void diff_write_html(struct writer *out, const struct diff *diff)
{
    diff_write_page(out, diff, NULL);
}
