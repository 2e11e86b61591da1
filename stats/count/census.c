#include "stats/count/census.h"

#include "stats/record/holdings.h"

enum {
    /* Of a list of N, a holder of less than the heap / (N * this) is left to "other". */
    LEAST_HOLDING_DIVISOR = 8,
    /* Holders are counted by size in so many steps of each power of two, from the least listed. */
    STEP_BITS = 2,
    SIZE_STEPS = 64,
};

/* A reader's copy has the rows, but not their index. */
static void index_holders(struct record *record)
{
    uint32_t link = 0;
    FOR_EACH_STORED (const struct stored_holder, holder, record, TABLE_HOLDERS)
        map_put(&record->holder_links, holder_key(holder->stack, holder->phase), ++link);
}

static struct stored_holder *holder_of(struct record *record, struct origin *origin)
{
    if (unlikely(origin->holder - 1 >= table_rows(record, TABLE_HOLDERS))) {
        uint64_t key = holder_key(origin->site.stack, origin->phase);
        origin->holder = (uint32_t)map_get(&record->holder_links, key);
        struct stored_holder *added =
            origin->holder ? NULL : table_append_link(record, TABLE_HOLDERS, &origin->holder);
        if (!origin->holder)
            return NULL;
        if (added) {
            *added = (struct stored_holder){.stack = origin->site.stack,
                                            .phase = origin->phase,
                                            .exact_frames = origin->site.exact_frames};
            map_put(&record->holder_links, key, origin->holder);
        }
    }
    return table_row(record, TABLE_HOLDERS, origin->holder - 1);
}

static int64_t share_bytes(const struct share_part *part, int64_t mark_number)
{
    return within_figures(balance_at_mark(&part->balance, mark_number));
}

static void begin_setting_aside(struct record *record, int64_t mark_number)
{
    FOR_EACH_STORED (struct origin, origin, record, TABLE_ORIGINS)
        origin->at_peak_bytes = 0;
    FOR_EACH_STORED (struct stored_share, share, record, TABLE_SHARES) {
        share->sampled.at_peak_bytes = share_bytes(&share->sampled, mark_number);
        share->implied.at_peak_bytes = share_bytes(&share->implied, mark_number);
    }
}

int64_t census_take(struct record *record, int64_t mark_number, bool sets_aside)
{
    FOR_EACH_STORED (struct stored_holder, holder, record, TABLE_HOLDERS)
        holder->bytes = 0;
    if (record->holder_links.count == 0)
        index_holders(record);
    if (sets_aside)
        begin_setting_aside(record, mark_number);
    int64_t sum = 0;
    FOR_EACH_STORED (const struct account, account, record, TABLE_ACCOUNTS) {
        int64_t bytes = balance_at_mark(&account->balance, mark_number);
        if (bytes == 0 || account->origin == NO_ROW)
            continue;
        struct origin *origin = origin_at(record, account->origin);
        struct stored_holder *holder = holder_of(record, origin);
        sum += bytes;
        if (sets_aside)
            origin->at_peak_bytes += bytes;
        if (holder)
            holder->bytes += bytes;
    }
    return sum;
}

static int size_step_of(int64_t bytes)
{
    int shift = (int)larger(63 - __builtin_clzll((uint64_t)bytes) - STEP_BITS, 0);
    return (shift << STEP_BITS) + (int)(bytes >> shift);
}

/* Lists the largest without sorting: one pass finds the size at which the list is full. */
static void list_holders(struct record *record, uint32_t most, struct stored_moment *moment)
{
    int64_t least = larger(moment->live_bytes / most / LEAST_HOLDING_DIVISOR, 1);
    int first_step = size_step_of(least);
    uint32_t counts[SIZE_STEPS] = {0};
    FOR_EACH_STORED (const struct stored_holder, holder, record, TABLE_HOLDERS)
        if (unlikely(holder->bytes >= least))
            counts[smaller(size_step_of(holder->bytes) - first_step, SIZE_STEPS - 1)]++;
    int last_step = SIZE_STEPS - 1;
    uint32_t room = most;
    for (; last_step > 0 && counts[last_step] < room; last_step--)
        room -= counts[last_step];
    uint32_t link = 0;
    FOR_EACH_STORED (const struct stored_holder, holder, record, TABLE_HOLDERS) {
        link++;
        int step = holder->bytes >= least ? size_step_of(holder->bytes) - first_step : -1;
        if (likely(step < last_step) || (step == last_step && room == 0))
            continue;
        room -= step == last_step;
        holding_append(record, moment, (struct stored_holding){link, holder->bytes});
    }
}

static int64_t estimate_of(const struct sampled_holding *sampled)
{
    return sampled->sampled_bytes + sampled->implied_bytes;
}

static void offer_sampled(struct stored_moment *moment, struct sampled_holding offered)
{
    struct sampled_holding *sampled = moment->sampled;
    bool is_full = moment->sampled_count == MAX_SAMPLED_HOLDINGS;
    if (is_full && estimate_of(&offered) <= estimate_of(&sampled[MAX_SAMPLED_HOLDINGS - 1]))
        return;
    uint32_t at = is_full ? MAX_SAMPLED_HOLDINGS - 1 : moment->sampled_count++;
    for (; at > 0 && estimate_of(&sampled[at - 1]) < estimate_of(&offered); at--)
        sampled[at] = sampled[at - 1];
    sampled[at] = offered;
}

void census_list(struct record *record, int64_t mark_number, uint32_t most,
                 struct stored_moment *moment)
{
    list_holders(record, most, moment);
    moment->sampled_count = 0;
    FOR_EACH_STORED (const struct stored_share, share, record, TABLE_SHARES) {
        int64_t bytes = share_bytes(&share->sampled, mark_number);
        if (likely(bytes == 0))
            continue;
        uint32_t link =
            (uint32_t)map_get(&record->holder_links, holder_key(share->site_stack, share->phase));
        offer_sampled(moment, (struct sampled_holding){share->stack, link, bytes,
                                                       share_bytes(&share->implied, mark_number)});
    }
}
