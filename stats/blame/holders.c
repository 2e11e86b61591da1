#include "stats/blame/holders.h"

static holder_list top_at_peak(struct tally *tally, const struct call_sites *sites, bool is_mapped)
{
    tally_clear(tally, is_mapped);
    FOR_EACH (row, sites->rows)
        tally_add(tally, row, row->cost.at_peak_bytes, row->at_peak_bytes_error);
    return tally_top(tally, SUMMARY_HOLDERS, ONLY_POSITIVE);
}

void find_heap_holders(struct tally *tally, struct call_sites *sites)
{
    tally_clear(tally, false);
    /* All that an attached process holds, it has gained since. That says more than its peak. */
    if (tally->process->attachment.measured) {
        FOR_EACH (row, sites->rows)
            tally_add(tally, row, row->cost.live_bytes, row->live_bytes_error);
        sites->changes = tally_top(tally, SUMMARY_HOLDERS, ONLY_POSITIVE);
    } else {
        sites->holders = top_at_peak(tally, sites, false);
    }
    tally_clear(tally, false);
    FOR_EACH (row, sites->rows)
        tally_add(tally, row, row->growth_bytes, 0);
    sites->growers = tally_top(tally, SUMMARY_HOLDERS, ONLY_POSITIVE);
    for (size_t rank = 0; rank < sites->growers.count; rank++)
        sites->growers.rows[rank].bytes_per_hour =
            tally_sum_of(tally, rank, offsetof(struct site_row, growth_bytes_per_hour));
}

void find_mapped_holders(struct tally *tally, struct call_sites *sites)
{
    struct call_sites mapped = mapped_sites_of(sites);
    sites->mapped_holders = top_at_peak(tally, &mapped, true);
}

void find_first_pinner(struct tally *tally, struct call_sites *sites)
{
    tally_clear(tally, false);
    FOR_EACH (row, sites->rows)
        tally_add(tally, row, row->pinned_bytes, 0);
    holder_list top = tally_top(tally, 1, ONLY_POSITIVE);
    FOR_EACH (holder, top)
        sites->first_pinner = (struct first_pinner){
            holder->function, holder->place, holder->bytes,
            tally_sum_of(tally, 0, offsetof(struct site_row, cost.live_bytes)), holder->estimated};
}
