#include "report/formats/text/used_suppressions.h"

#include "report/analysis/suppressions.h"
#include "report/arrays.h"
#include "report/formats/text/sections.h"

void write_used_suppressions(struct writer *out, const struct profile *profile)
{
    g_autoptr(GArray) sums = suppressions_sum(profile);
    guint used = 0;
    FOR_EACH_ITEM (const struct suppression_row, row, sums) {
        if (row->blocks == 0)
            break;
        if (used++ == 0)
            write_text(out, "\nSuppressions used\n      Bytes      Blocks  Pattern\n");
        write_format(out, "%11s %11s  ", as_bytes(row->bytes).text,
                     as_short_count(row->blocks).text);
        write_escaped(out, row->pattern);
        write_text(out, "\n");
    }
    if (used < sums->len)
        write_remark(out, "%u of %u suppression%s set nothing aside.", sums->len - used, sums->len,
                     plural(sums->len));
}
