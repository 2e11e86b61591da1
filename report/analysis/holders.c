#include "stats/blame/holders.h"

#include "report/analysis/processes.h"
#include "report/analysis/ranking.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"

static void search(void (*find)(struct tally *, struct call_sites *), struct process *process,
                   const struct site_options *options, bool own_only, struct scratch *scratch)
{
    struct tally tally = {process, scratch, stack_maker_for(&options->overrulings),
                          .own_only = own_only};
    if (process->sites.mode != STACKS_NONE && tally_begin(&tally, 0))
        find(&tally, &process->sites);
    tally_end(&tally);
}

void holders_find(struct process *process, const struct site_options *options,
                  struct scratch *scratch)
{
    search(find_heap_holders, process, options, options->own_only, scratch);
}

void mapped_holders_find(const struct profile *profile, const struct site_options *options,
                         struct scratch *scratch)
{
    const struct process *most = most_mapped_process(profile);
    bool each_is_shown = is_one_process(profile);
    FOR_EACH (process, profile->processes)
        if (each_is_shown ? mapped_leads(process) : process == most)
            search(find_mapped_holders, process, options, !each_is_shown, scratch);
}

void first_pinners_find(const struct profile *profile, const struct site_options *options,
                        struct scratch *scratch)
{
    FOR_EACH (process, profile->processes)
        if (pinning_matters(process))
            search(find_first_pinner, process, options, false, scratch);
}
