/* The call sites of a profile. They are sums of the same origins as the totals, so they add up. */
#include "stats/count/ledger.h"
#include "stats/read/collect.h"
#include "stats/read/collection.h"
#include "stats/read/share_out.h"
#include "stats/sites/lifetimes.h"

#include <string.h>

/* The origins of one stack and phase. */
struct site_sum {
    uint32_t stack; /* a link */
    int32_t phase;  /* the profile's */
    uint32_t exact_frames;
    uint32_t first_share; /* a link */
    int64_t walked_blocks;
    int64_t short_lived_bytes;
    int64_t figures[SHARED_FIGURES];
    const struct live_portion *live_portions;
};

struct gathering {
    const struct collection *collection;
    LIST(struct site_sum) sums;
    struct number_map sums_by_key;
    struct number_map rows_by_key;
    uint32_t *next_shares;    /* links, by row of TABLE_SHARES */
    struct portion *portions; /* of one site */
    const struct site_sum **sums_by_origin;
    LIST(struct live_portion) live_portions;
};

static void figure_add(int64_t *sum, int64_t stored)
{
    *sum = within_figures(*sum + within_figures(stored));
}

void lifetimes_add_live(struct process *process, const struct sample *sample)
{
    size_t index =
        lifetime_bucket_of(within_figures(process->duration_ns) - within_figures(sample->born_ns));
    struct lifetime_bucket *bucket = &process->lifetimes.rows[index];
    figure_add(&bucket->live_blocks, sample->weight.blocks);
    figure_add(&bucket->live_bytes, sample->weight.bytes);
    process->lifetimes.count =
        (size_t)larger((int64_t)process->lifetimes.count, (int64_t)index + 1);
}

static uint64_t key_of(uint32_t stack, int32_t phase, uint32_t exact_frames)
{
    return ((uint64_t)(phase + 1) << 8 | exact_frames) << 32 | stack;
}

static void add_figures(int64_t figures[SHARED_FIGURES], struct balance balance,
                        int64_t temporaries, int64_t peak_number)
{
    struct tally *tally = &balance.tally;
    *tally =
        (struct tally){within_figures(tally->allocations), within_figures(tally->allocated_bytes),
                       within_figures(tally->frees), within_figures(tally->freed_bytes)};
    balance_catch_up(&balance, peak_number);
    figure_add(&figures[LIVE_BLOCKS], tally_level(tally).blocks);
    figure_add(&figures[LIVE_BYTES], tally_level(tally).bytes);
    figure_add(&figures[FREED_BLOCKS], tally->frees);
    figure_add(&figures[FREED_BYTES], tally->freed_bytes);
    figure_add(&figures[AT_PEAK_BYTES], balance.at_peak_bytes);
    figure_add(&figures[TEMPORARIES], temporaries);
}

static void add_share_figures(int64_t figures[SHARED_FIGURES], const struct share_part *part,
                              const struct record *copy)
{
    struct balance balance = part->balance;
    if (peak_is_set_aside(copy)) {
        balance.peak_number = copy->header->peak_number;
        balance.at_peak_bytes = part->at_peak_bytes;
    }
    add_figures(figures, balance, part->temporaries, copy->header->peak_number);
}

static bool gather_origins(struct gathering *gathering)
{
    const struct collection *collection = gathering->collection;
    const struct record *copy = collection->copy;
    for (uint32_t row = SPILL_ORIGIN; row < table_rows(copy, TABLE_ORIGINS); row++) {
        const struct origin *origin = origin_at(copy, row);
        const struct origin_total *total = &collection->origins[row];
        int32_t phase = collection->phase_rows[origin->phase];
        if (phase < 0 || total->balance.tally.allocations <= 0)
            continue;
        /* An origin may be newer than the copy of the tree. */
        uint32_t stack =
            origin->site.stack <= collection->process->sites.nodes.count ? origin->site.stack : 0;
        struct site_sum *sum =
            (struct site_sum *)map_get(&gathering->sums_by_key, key_of(stack, phase, 0));
        if (!sum) {
            sum = &gathering->sums.rows[gathering->sums.count++];
            *sum = (struct site_sum){.stack = stack, .phase = phase};
            if (!map_put(&gathering->sums_by_key, key_of(stack, phase, 0), (uintptr_t)sum))
                return false;
        }
        gathering->sums_by_origin[row] = sum;
        uint32_t exact_frames = stack ? origin->site.exact_frames : 0;
        if (exact_frames && (!sum->exact_frames || exact_frames < sum->exact_frames))
            sum->exact_frames = exact_frames;
        sum->walked_blocks += origin->first_was_walked != 0;
        add_figures(sum->figures, total->balance, total->temporaries, copy->header->peak_number);
        if (copy->header->identity.stacks_mode == STACKS_ALL)
            figure_add(&sum->short_lived_bytes,
                       total->balance.tally.freed_bytes - origin->long_lived_bytes);
    }
    return true;
}

/* Chains each site's shares. False if they are damaged. */
static bool gather_shares(struct gathering *gathering)
{
    const struct collection *collection = gathering->collection;
    const struct record *copy = collection->copy;
    int64_t all[SHARED_FIGURES] = {0};
    for (uint32_t row = table_rows(copy, TABLE_SHARES); row-- > 0;) {
        const struct stored_share *share = table_row(copy, TABLE_SHARES, row);
        /* It too may be newer than the tables that it refers to. */
        if (share->phase >= table_rows(copy, TABLE_PHASES) ||
            share->stack > collection->process->sites.nodes.count)
            continue;
        struct site_sum *sum = (struct site_sum *)map_get(
            &gathering->sums_by_key,
            key_of(share->site_stack, collection->phase_rows[share->phase], 0));
        if (!sum)
            continue;
        gathering->next_shares[row] = sum->first_share;
        sum->first_share = row + 1;
        add_share_figures(all, &share->sampled, copy);
        add_share_figures(all, &share->implied, copy);
    }
    for (enum shared_figure i = 0; i < SHARED_FIGURES; i++)
        if (all[i] == LARGEST_FIGURE)
            return false;
    return true;
}

/* Sites that differ in their height on the stack may lead to the same row. */
static struct site_row *row_for(struct gathering *gathering, uint32_t stack, int32_t phase,
                                uint32_t exact_frames)
{
    struct call_sites *sites = &gathering->collection->process->sites;
    uint64_t key = key_of(stack, phase, exact_frames);
    struct site_row *row = (struct site_row *)map_get(&gathering->rows_by_key, key);
    if (!row) {
        row = &sites->rows.rows[sites->rows.count++];
        *row = (struct site_row){
            .node = (int64_t)stack - 1, .phase = phase, .exact_frames = exact_frames};
        if (exact_frames)
            map_put(&gathering->rows_by_key, key, (uintptr_t)row);
    }
    return row;
}

static void add_portion(struct site_row *row, const struct portion *portion)
{
    const int64_t *share = portion->share;
    cost_add(&row->cost, &(struct cost){share[LIVE_BLOCKS] + share[FREED_BLOCKS],
                                        share[LIVE_BYTES] + share[FREED_BYTES], share[LIVE_BLOCKS],
                                        share[LIVE_BYTES], share[AT_PEAK_BYTES]});
    row->temporaries += share[TEMPORARIES];
    row->short_lived_bytes += smaller(portion->short_lived_bytes, share[FREED_BYTES]);
    row->allocations_error += portion->error[LIVE_BLOCKS] + portion->error[FREED_BLOCKS];
    row->allocated_bytes_error += portion->error[LIVE_BYTES] + portion->error[FREED_BYTES];
    row->live_bytes_error += portion->error[LIVE_BYTES];
    row->at_peak_bytes_error += portion->error[AT_PEAK_BYTES];
}

static void add_live_portion(struct gathering *gathering, struct site_row *row, int64_t blocks)
{
    gathering->live_portions.rows[gathering->live_portions.count++] =
        (struct live_portion){row, blocks};
}

static void add_rows(struct gathering *gathering, struct site_sum *sum)
{
    const struct record *copy = gathering->collection->copy;
    struct portion *portions = gathering->portions;
    size_t count = 1;
    portions[0] =
        (struct portion){.stack = sum->stack, .short_lived_bytes = sum->short_lived_bytes};
    for (uint32_t link = sum->first_share; link; link = gathering->next_shares[link - 1]) {
        const struct stored_share *share = table_row(copy, TABLE_SHARES, link - 1);
        struct portion *portion = portions;
        if (share->stack != sum->stack)
            *(portion = &portions[count++]) = (struct portion){.stack = share->stack};
        add_share_figures(portion->sampled, &share->sampled, copy);
        add_share_figures(portion->implied, &share->implied, copy);
        figure_add(&portion->short_lived_bytes,
                   within_figures(share->sampled.short_lived_bytes) +
                       within_figures(share->implied.short_lived_bytes));
    }
    bool is_exact = share_out(sum->figures, portions, count, copy->header->sample_bytes) ||
                    (count == 1 &&
                     sum->walked_blocks == sum->figures[LIVE_BLOCKS] + sum->figures[FREED_BLOCKS]);
    size_t first_live = gathering->live_portions.count;
    for (const struct portion *portion = portions; portion < portions + count; portion++) {
        int64_t any = 0;
        for (enum shared_figure i = 0; i < SHARED_FIGURES; i++)
            any |= portion->share[i];
        if (!any)
            continue;
        struct site_row *row =
            row_for(gathering, portion->stack, sum->phase, is_exact ? 0 : sum->exact_frames);
        add_portion(row, portion);
        if (portion->share[LIVE_BLOCKS] > 0)
            add_live_portion(gathering, row, portion->share[LIVE_BLOCKS]);
    }
    if (first_live < gathering->live_portions.count) {
        sum->live_portions = &gathering->live_portions.rows[first_live];
        add_live_portion(gathering, NULL, 0);
    }
}

/* Blocks that came through fork were allocated by no stack of this process. */
static void add_inherited(struct gathering *gathering)
{
    struct process *process = gathering->collection->process;
    const struct live_portion **portions = gathering->collection->origin_sites->portions;
    FOR_EACH (phase, process->phases) {
        if (process->totals.inherited_blocks <= 0 || strcmp(phase->name, INHERITED_NAME) != 0)
            continue;
        struct site_row *row = &process->sites.rows.rows[process->sites.rows.count++];
        *row = (struct site_row){
            .node = NO_NODE, .phase = phase - process->phases.rows, .cost = phase->cost};
        if (!portions[INHERITED_ORIGIN]) {
            portions[INHERITED_ORIGIN] =
                &gathering->live_portions.rows[gathering->live_portions.count];
            add_live_portion(gathering, row, 1);
            add_live_portion(gathering, NULL, 0);
        }
    }
}

static bool gather(struct gathering *gathering)
{
    const struct record *copy = gathering->collection->copy;
    struct scratch *scratch = gathering->collection->scratch;
    uint32_t origins = table_rows(copy, TABLE_ORIGINS);
    uint32_t shares = table_rows(copy, TABLE_SHARES);
    gathering->next_shares = scratch_take(scratch, shares, sizeof *gathering->next_shares);
    gathering->portions = scratch_take(scratch, shares + 1, sizeof *gathering->portions);
    gathering->sums_by_origin = scratch_take(scratch, origins, sizeof(struct site_sum *));
    struct origin_sites *origin_sites = gathering->collection->origin_sites;
    origin_sites->portions = scratch_take(scratch, origins + 1, sizeof(struct live_portion *));
    if (!gathering->next_shares || !gathering->portions || !gathering->sums_by_origin ||
        !origin_sites->portions ||
        !LIST_RESERVE(gathering->live_portions, scratch, 2 * (origins + 1) + shares) ||
        !LIST_RESERVE(gathering->sums, scratch, origins) ||
        !LIST_RESERVE(gathering->collection->process->sites.rows, scratch,
                      origins + shares + MAX_NAMES))
        return false;
    if (copy->header->identity.stacks_mode != STACKS_NONE &&
        (!gather_origins(gathering) || !gather_shares(gathering)))
        return false;
    FOR_EACH (sum, gathering->sums)
        add_rows(gathering, sum);
    for (uint32_t origin = 0; origin < origins; origin++)
        if (gathering->sums_by_origin[origin])
            origin_sites->portions[origin] = gathering->sums_by_origin[origin]->live_portions;
    origin_sites->origins = origins;
    add_inherited(gathering);
    return true;
}

bool collect_sites(const struct collection *collection)
{
    struct gathering gathering = {
        .collection = collection, .sums_by_key.is_private = true, .rows_by_key.is_private = true};
    bool sound = gather(&gathering);
    map_release(&gathering.sums_by_key);
    map_release(&gathering.rows_by_key);
    for (uint32_t row = 0; row < table_rows(collection->copy, TABLE_SAMPLES); row++) {
        const struct stored_sample *stored = table_row(collection->copy, TABLE_SAMPLES, row);
        if (stored->address)
            lifetimes_add_live(collection->process, &stored->sample);
    }
    return sound;
}
