/* The growth of a profile's sites. It is judged for a site over all phases, and then divided among
 * the site's rows. */
#include "stats/count/ledger.h"
#include "stats/read/collection.h"
#include "stats/read/growth.h"
#include "stats/record/site_rows.h"
#include "stats/wide.h"

/* What is known of the site of one trend. */
struct rising_site {
    struct growth growth; /* that is still to be given out */
    int64_t live_bytes;
    int64_t weight; /* of the parts that are still to get theirs */
    bool is_sampled;
};

struct division {
    const struct collection *collection;
    struct number_map sites; /* by stack */
    struct number_map rows;  /* by stack and phase */
};

static struct rising_site *site_with(const struct division *division, uint32_t stack)
{
    return (struct rising_site *)map_get(&division->sites, stack + UINT64_C(1));
}

static uint64_t row_key(int64_t stack, int64_t phase)
{
    return (uint64_t)(phase + 2) << 32 | (uint64_t)stack;
}

static struct growth judge(const struct collection *collection, const struct stored_trend *trend,
                           int64_t live_bytes)
{
    const struct trend_windows *windows = &collection->copy->header->windows;
    struct site_history history = {.window_ns = within_figures(windows->length_ns),
                                   .largest_fall_bytes = within_figures(trend->largest_fall_bytes),
                                   .duration_ns = within_figures(collection->process->duration_ns),
                                   .live_bytes = live_bytes,
                                   .has_exited = collection->process->state == PROCESS_EXITED};
    for (size_t window = 0; window < TREND_WINDOWS; window++) {
        int64_t time_ns = windows->first_census_ns[window];
        if (time_ns > (history.count ? history.floors[history.count - 1].time_ns : 0))
            history.floors[history.count++] =
                (struct floor){time_ns, within_figures(trend->floor_bytes[window])};
    }
    return growth_of(&history);
}

/* Returns whether any site grows. */
static bool judge_sites(struct division *division)
{
    const struct collection *collection = division->collection;
    const struct record *copy = collection->copy;
    uint32_t count = table_rows(copy, TABLE_TRENDS);
    struct rising_site *sites = scratch_take(collection->scratch, count, sizeof *sites);
    for (uint32_t row = 0; sites && row < count; row++) {
        const struct stored_trend *trend = table_row(copy, TABLE_TRENDS, row);
        map_put(&division->sites, trend->stack + UINT64_C(1), (uintptr_t)&sites[row]);
    }
    for (uint32_t row = 0; row < table_rows(copy, TABLE_ORIGINS); row++) {
        int64_t bytes = tally_level(&collection->origins[row].balance.tally).bytes;
        struct rising_site *site =
            bytes ? site_with(division, origin_at(copy, row)->site.stack) : NULL;
        if (site)
            site->live_bytes += bytes;
    }
    bool any = false;
    for (uint32_t row = 0; sites && row < count; row++) {
        sites[row].growth =
            judge(collection, table_row(copy, TABLE_TRENDS, row), sites[row].live_bytes);
        any |= sites[row].growth.bytes > 0;
    }
    return any;
}

static int64_t take_part(int64_t *left, int64_t weight, int64_t weight_left)
{
    int64_t part = (int64_t)((wide)*left * weight / larger(weight_left, weight));
    *left -= part;
    return part;
}

/* Or NULL. */
static struct site_row *row_with(const struct division *division, uint32_t stack, uint32_t phase)
{
    const struct collection *collection = division->collection;
    if (phase >= table_rows(collection->copy, TABLE_PHASES))
        return NULL;
    return (struct site_row *)map_get(&division->rows,
                                      row_key(stack, collection->phase_rows[phase]));
}

/* The first pass weighs a part of a site, and the second gives it its growth. */
static void visit_part(struct rising_site *site, struct site_row *row, int64_t weight, bool gives)
{
    if (!row || weight <= 0)
        return;
    if (gives) {
        row->growth_bytes = within_figures(row->growth_bytes +
                                           take_part(&site->growth.bytes, weight, site->weight));
        row->growth_bytes_per_hour =
            within_figures(row->growth_bytes_per_hour +
                           take_part(&site->growth.bytes_per_hour, weight, site->weight));
    }
    site->weight = within_figures(site->weight + (gives ? -weight : weight));
}

/* Of the stacks behind one site, those grow whose blocks from the middle of the run are still live.
 * A cache's are older, and what turns over is younger. */
static void visit_samples(const struct division *division, bool gives)
{
    const struct record *copy = division->collection->copy;
    int64_t duration_ns = division->collection->process->duration_ns;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_SAMPLES); row++) {
        const struct stored_sample *stored = table_row(copy, TABLE_SAMPLES, row);
        const struct sample *sample = &stored->sample;
        if (!stored->address || sample->share >= table_rows(copy, TABLE_SHARES) ||
            sample->born_ns < duration_ns / 3 || sample->born_ns > duration_ns - duration_ns / 16)
            continue;
        const struct stored_share *share = table_row(copy, TABLE_SHARES, sample->share);
        struct rising_site *site = site_with(division, share->site_stack);
        if (!site || site->growth.bytes <= 0 || (gives && !site->is_sampled))
            continue;
        visit_part(site, row_with(division, share->stack, share->phase),
                   within_figures(sample->weight.bytes), gives);
        site->is_sampled |= site->weight > 0;
    }
}

/* For a site that has no such samples. One that has been freed is divided by what it allocated. */
static void visit_origins(const struct division *division, bool gives)
{
    const struct collection *collection = division->collection;
    for (uint32_t row = 0; row < table_rows(collection->copy, TABLE_ORIGINS); row++) {
        const struct origin *origin = origin_at(collection->copy, row);
        const struct tally *tally = &collection->origins[row].balance.tally;
        struct rising_site *site = site_with(division, origin->site.stack);
        if (!site || site->growth.bytes <= 0 || site->is_sampled)
            continue;
        /* Samples may have put all of an origin under other stacks than its own. */
        struct site_row *own = row_with(division, origin->site.stack, origin->phase);
        const struct live_portion *live = collection->origin_sites->portions[row];
        visit_part(site, own || !live ? own : live->row,
                   site->live_bytes ? tally_level(tally).bytes : tally->allocated_bytes, gives);
    }
}

bool collect_growth(const struct collection *collection)
{
    struct division division = {collection, .sites.is_private = true, .rows.is_private = true};
    if (table_rows(collection->copy, TABLE_TRENDS) > 0 && judge_sites(&division)) {
        FOR_EACH (row, collection->process->sites.rows)
            map_put(&division.rows, row_key(row->node + 1, row->phase), (uintptr_t)row);
        for (int gives = false; gives <= true; gives++) {
            visit_samples(&division, gives);
            visit_origins(&division, gives);
        }
    }
    map_release(&division.sites);
    map_release(&division.rows);
    return !collection->scratch->exhausted;
}
