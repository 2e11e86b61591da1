#include "report/analysis/resident_holders.h"
#include "report/analysis/stages.h"
#include "report/formats/format.h"
#include "report/formats/text/peaks.h"
#include "report/formats/text/sections.h"
#include "report/formats/text/site_text.h"
#include "report/formats/text/tree.h"
#include "report/formats/text/used_suppressions.h"
#include "stats/text/summary.h"

static void write_process(struct process *process, const struct format_options *options,
                          struct writer *out)
{
    AUTO_RELEASED struct scratch scratch = {0};
    stages_find(process, &scratch);
    resident_holders_find(process, options->sites, &scratch);
    summary_write_in_full(out, process, &scratch);
    all_sites_write(out, &(struct profile){{process, 1}}, options->sites);
    write_used_suppressions(out, &(struct profile){{process, 1}});
    peaks_write(out, process, options->sites);
    write_sections(out, process);
}

void format_text(const struct profile *profile, const struct format_options *options,
                 struct writer *out)
{
    struct process *sole = sole_subject(profile);
    if (sole) {
        write_process(sole, options, out);
    } else if (is_one_process(profile)) {
        FOR_EACH (process, profile->processes) {
            write_text(out, process == profile->processes.rows ? "" : "\n");
            write_process(process, options, out);
        }
    } else {
        tree_write(out, profile, TREE_IN_FULL);
        if (is_fleet(profile))
            spread_write(out, profile, options->sites);
        all_sites_write(out, profile, options->sites);
        write_used_suppressions(out, profile);
        if (options->source)
            tree_write_next(out, profile, options->source);
    }
}
