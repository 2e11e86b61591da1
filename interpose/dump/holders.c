#include "interpose/dump/holders.h"

#include "interpose/dump/demangle.h"
#include "interpose/dump/names.h"
#include "interpose/platform/cpu.h"
#include "stats/blame/tally.h"
#include "stats/host/pages.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"

/* The rows that held something at the last snapshot's summary. A node keeps its number. */
static struct {
    int64_t snapshot;
    LIST(struct site_row) rows;
    struct scratch scratch;
} last;

struct search {
    struct process *process;
    struct scratch *scratch;
    struct tally tally;
};

static void find_at_peak(struct search *search, const struct call_sites *sites,
                         holder_list *holders)
{
    tally_clear(&search->tally);
    FOR_EACH (row, sites->rows)
        tally_add(&search->tally, row, row->cost.at_peak_bytes, row->at_peak_bytes_error);
    *holders = tally_top(&search->tally, SUMMARY_HOLDERS);
}

static void find_growers(struct search *search)
{
    struct call_sites *sites = &search->process->sites;
    tally_clear(&search->tally);
    FOR_EACH (row, sites->rows)
        tally_add(&search->tally, row, row->growth_bytes, 0);
    sites->growers = tally_top(&search->tally, SUMMARY_HOLDERS);
    for (size_t rank = 0; rank < sites->growers.count; rank++)
        sites->growers.rows[rank].bytes_per_hour =
            tally_sum_of(&search->tally, rank, offsetof(struct site_row, growth_bytes_per_hour));
}

static void find_first_pinner(struct search *search)
{
    struct call_sites *sites = &search->process->sites;
    tally_clear(&search->tally);
    FOR_EACH (row, sites->rows)
        tally_add(&search->tally, row, row->pinned_bytes, 0);
    holder_list top = tally_top(&search->tally, 1);
    FOR_EACH (holder, top)
        sites->first_pinner = (struct first_pinner){
            holder->function, holder->place, holder->bytes,
            tally_sum_of(&search->tally, 0, offsetof(struct site_row, cost.live_bytes)),
            holder->estimated};
}

static void find_changes(struct search *search)
{
    struct call_sites *sites = &search->process->sites;
    tally_clear(&search->tally);
    FOR_EACH (row, sites->rows)
        tally_add(&search->tally, row, row->cost.live_bytes, row->live_bytes_error);
    FOR_EACH (row, last.rows)
        tally_add(&search->tally, row, -row->cost.live_bytes, row->live_bytes_error);
    sites->changed_since = last.snapshot;
    sites->changes = tally_top(&search->tally, SUMMARY_HOLDERS);
}

static void remember(const struct process *process)
{
    size_t count = 0;
    FOR_EACH (row, process->sites.rows)
        count += row->cost.live_bytes != 0;
    scratch_release(&last.scratch);
    last.snapshot = LIST_RESERVE(last.rows, &last.scratch, count) ? process->snapshot : 0;
    FOR_EACH (row, process->sites.rows)
        if (last.snapshot && row->cost.live_bytes)
            last.rows.rows[last.rows.count++] = *row;
}

static void find_all(void *context)
{
    struct search *search = context;
    struct process *process = search->process;
    struct call_sites *sites = &process->sites;
    locations_name(sites, search->scratch);
    if (tally_begin(&search->tally, process,
                    sites->rows.count + sites->mapped_rows.count + last.rows.count,
                    search->scratch)) {
        find_at_peak(search, sites, &sites->holders);
        find_growers(search);
        struct call_sites mapped = mapped_sites_of(sites);
        if (mapped_leads(process))
            find_at_peak(search, &mapped, &sites->mapped_holders);
        if (pinning_matters(process))
            find_first_pinner(search);
        if (process->snapshot)
            find_changes(search);
    }
    tally_end(&search->tally);
    if (process->snapshot)
        remember(process);
}

void holders_find_by_symbols(struct process *process, struct scratch *scratch)
{
    char *stack = process->sites.nodes.count > 0 ? pages_map(DEMANGLER_STACK_BYTES) : NULL;
    if (!stack)
        return;
    cpu_call_on_stack(find_all, &(struct search){.process = process, .scratch = scratch},
                      stack + DEMANGLER_STACK_BYTES);
    pages_unmap(stack, DEMANGLER_STACK_BYTES);
}
