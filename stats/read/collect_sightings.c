/* When the program was where. */
#include "stats/count/history.h"
#include "stats/count/sightings.h"
#include "stats/read/collection.h"

static int64_t within(int64_t stored, int64_t most)
{
    return smaller(larger(stored, 0), most);
}

bool collect_sightings(const struct collection *collection)
{
    const struct record *copy = collection->copy;
    const struct history *history = &copy->header->history;
    struct process *process = collection->process;
    struct call_sites *sites = &process->sites;
    int64_t end_ns = process->duration_ns;
    if (!LIST_RESERVE(sites->sightings, collection->scratch, table_rows(copy, TABLE_SIGHTINGS)))
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_SIGHTINGS); row++) {
        struct stored_sighting seen =
            *(struct stored_sighting *)table_row(copy, TABLE_SIGHTINGS, row);
        if (row + 1 == history->sighting)
            sighting_close(&seen, history->sighted_ns, end_ns, history_sighted_high(copy, 0));
        if (seen.stack > 0 && seen.stack <= sites->nodes.count)
            sites->sightings.rows[sites->sightings.count++] = (struct sighting_row){
                .node = seen.stack - 1,
                .first_ns = within(seen.first_ns, end_ns),
                .last_ns = within(seen.last_ns, end_ns),
                .peak_bytes = within(seen.peak_bytes, process->totals.peak_bytes),
                .peak_since_ns = within(seen.peak_since_ns, end_ns),
            };
    }
    return true;
}
