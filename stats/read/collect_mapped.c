/* What the program mapped itself. The live figure is a sum of the sites, so they add up even if
 * the process was killed in the middle of a call. */
#include "stats/count/mapped.h"
#include "stats/read/collection.h"

/* No sum over all sites can overflow. */
static int64_t figure(int64_t stored, int64_t *room)
{
    int64_t value = smaller(larger(stored, 0), *room);
    *room -= value;
    return value;
}

static struct cost cost_of(struct stored_mapped_site site, int64_t peak_number, struct cost *room)
{
    mapped_site_catch_up(&site, peak_number);
    return (struct cost){figure(site.calls.blocks, &room->allocations),
                         figure(site.calls.bytes, &room->allocated_bytes),
                         figure(site.live.blocks, &room->live_blocks),
                         figure(site.live.bytes, &room->live_bytes),
                         figure(site.at_peak_bytes, &room->at_peak_bytes)};
}

bool collect_mapped(const struct collection *collection)
{
    const struct record *copy = collection->copy;
    const struct stored_mapped *stored = &copy->header->mapped;
    struct process *process = collection->process;
    struct call_sites *sites = &process->sites;
    struct mapped *mapped = &process->mapped;
    *mapped = (struct mapped){
        .measured = true,
        .threaded = stored->is_threaded != 0,
        .peak_bytes = larger(stored->peak_bytes, 0),
        .peak_time_ns = smaller(larger(stored->peak_time_ns, 0), process->duration_ns),
        .inherited_bytes = larger(stored->inherited_bytes, 0),
        .reserved_bytes = larger(stored->reserved_bytes, 0),
        .file_bytes = larger(stored->file_bytes, 0),
        .resident_bytes = NOT_READ,
    };
    uint32_t rows = table_rows(copy, TABLE_MAPPED_SITES);
    if (!LIST_RESERVE(sites->mapped_rows, collection->scratch, rows))
        return false;
    struct cost room = {LARGEST_FIGURE, LARGEST_FIGURE, LARGEST_FIGURE, LARGEST_FIGURE,
                        LARGEST_FIGURE};
    for (uint32_t row = 0; row < rows; row++) {
        const struct stored_mapped_site *site = table_row(copy, TABLE_MAPPED_SITES, row);
        /* A site may be newer than the copies of the tables that it refers to. */
        bool has_phase = site->phase < table_rows(copy, TABLE_PHASES);
        sites->mapped_rows.rows[sites->mapped_rows.count++] = (struct site_row){
            .node = site->stack <= sites->nodes.count ? (int64_t)site->stack - 1 : NO_NODE,
            .phase = has_phase ? collection->phase_rows[site->phase] : NO_PHASE,
            .cost = cost_of(*site, stored->peak_number, &room),
        };
    }
    mapped->live_bytes = LARGEST_FIGURE - room.live_bytes;
    if (mapped->live_bytes > mapped->peak_bytes) {
        mapped->peak_bytes = mapped->live_bytes;
        FOR_EACH (row, sites->mapped_rows)
            row->cost.at_peak_bytes = row->cost.live_bytes;
    }
    return true;
}
