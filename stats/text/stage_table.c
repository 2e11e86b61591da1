#include "stats/text/stage_table.h"

#include "stats/text/phrases.h"
#include "stats/text/table.h"
#include "stats/text/units.h"

void write_stage_table(struct writer *out, const struct process *process)
{
    if (process->sites.stages.count == 0)
        return;
    struct table table = TABLE_BEGIN(out, NAMES("Stage", 50), FIGURES("From", 8),
                                     FIGURES("Until", 8), FIGURES("Highest", 8));
    FOR_EACH (stage, process->sites.stages) {
        char name[8 * NAME_COLUMNS];
        struct writer text = writer_to_text(name, sizeof name);
        write_format(&text, "%s%s", stage->is_inner ? "  " : "", stage->name);
        TABLE_ROW(&table, name, as_duration(stage->start_ns).text, as_duration(stage->end_ns).text,
                  as_bytes(stage->peak_bytes).text);
    }
}
