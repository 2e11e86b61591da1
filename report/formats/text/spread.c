#include "report/formats/text/tree.h"

#include "report/analysis/spread.h"
#include "report/formats/text/sections.h"

static void write_table(struct writer *out, const struct spread_table *spread)
{
    struct table table =
        TABLE_BEGIN(out, NAMES(spread->title, 24), FIGURES("Least", 8), FIGURES("Median", 8),
                    FIGURES("Most", 8), NAMES("The most is in", 24));
    FOR_EACH_ITEM (const struct spread_row, row, spread->rows) {
        struct figure (*as_unit)(int64_t) =
            metric_rows[row->metric].unit == UNIT_BYTES ? as_bytes : as_rough_count;
        TABLE_ROW(&table, row->name, as_unit(row->least).text, as_unit(row->median).text,
                  as_unit(row->most).text, row->most_in);
    }
}

void spread_write(struct writer *out, const struct profile *profile,
                  const struct site_options *options)
{
    g_autoptr(Spread) spread = spread_new(profile, options);
    write_section_title(out, spread->title, NULL);
    for (int i = 0; i < SPREAD_TABLES; i++)
        if (spread->tables[i].rows->len > 0)
            write_table(out, &spread->tables[i]);
}
