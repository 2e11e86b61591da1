/* The moments of a profile. Each holder is divided among whole stacks as a site is. */
#include "stats/read/collection.h"
#include "stats/read/share_out.h"
#include "stats/record/holdings.h"
#include "stats/record/site_rows.h"
#include "stats/sort.h"

#include <string.h>

static void add_holding(struct moment_row *moment, struct holding added)
{
    if (added.bytes <= 0)
        return;
    moment->other_bytes -= added.bytes;
    moment->holdings.rows[moment->holdings.count++] = added;
}

static void divide_holder(const struct collection *collection, const struct stored_moment *stored,
                          const struct stored_holding *held, struct portion *portions,
                          struct moment_row *moment)
{
    if (held->holder - 1 >= table_rows(collection->copy, TABLE_HOLDERS))
        return;
    const struct stored_holder *holder =
        table_row(collection->copy, TABLE_HOLDERS, held->holder - 1);
    size_t nodes = collection->process->sites.nodes.count;
    if (holder->phase >= table_rows(collection->copy, TABLE_PHASES) || holder->stack > nodes)
        return;
    int32_t phase = collection->phase_rows[holder->phase];
    if (phase < 0 || (!holder->stack &&
                      strcmp(collection->names[TABLE_PHASES][holder->phase], INHERITED_NAME) != 0))
        return;
    size_t count = 1;
    portions[0] = (struct portion){.stack = holder->stack};
    for (const struct sampled_holding *sampled = stored->sampled;
         sampled < stored->sampled + stored->sampled_count; sampled++) {
        if (sampled->holder != held->holder || sampled->stack > nodes)
            continue;
        struct portion *portion = portions;
        if (sampled->stack != holder->stack)
            *(portion = &portions[count++]) = (struct portion){.stack = sampled->stack};
        portion->sampled[LIVE_BYTES] = larger(sampled->sampled_bytes, 0);
        portion->implied[LIVE_BYTES] = larger(sampled->implied_bytes, 0);
    }
    if (count == 1) {
        add_holding(moment, (struct holding){(int64_t)holder->stack - 1, phase, held->bytes,
                                             holder->exact_frames, 0});
        return;
    }
    share_out((int64_t[SHARED_FIGURES]){[LIVE_BYTES] = larger(held->bytes, 0)}, portions, count,
              collection->copy->header->sample_bytes);
    for (const struct portion *portion = portions; portion < portions + count; portion++)
        add_holding(moment,
                    (struct holding){(int64_t)portion->stack - 1, phase, portion->share[LIVE_BYTES],
                                     holder->exact_frames, portion->error[LIVE_BYTES]});
}

static int by_time(const void *a, const void *b)
{
    const struct moment_row *first = a;
    const struct moment_row *second = b;
    int order = descending(second->time_ns, first->time_ns);
    return order ? order : descending(second->kind, first->kind);
}

/* Until then, a peak's number is its height. */
static void rank_peaks(struct call_sites *sites)
{
    struct moment_row *ranked[MAX_PEAKS];
    size_t count = 0;
    FOR_EACH (moment, sites->moments) {
        if (moment->kind != MOMENT_PEAK)
            continue;
        if (count == MAX_PEAKS) {
            moment->number = 0;
            continue;
        }
        size_t at = count++;
        for (; at > 0 && ranked[at - 1]->number < moment->number; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = moment;
    }
    for (size_t i = 0; i < count; i++)
        ranked[i]->number = (int64_t)i + 1;
}

bool collect_moments(const struct collection *collection)
{
    const struct record *copy = collection->copy;
    struct process *process = collection->process;
    struct portion *portions =
        scratch_take(collection->scratch, MAX_SAMPLED_HOLDINGS + 1, sizeof *portions);
    if (!portions ||
        !LIST_RESERVE(process->sites.moments, collection->scratch, table_rows(copy, TABLE_MOMENTS)))
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_MOMENTS); row++) {
        const struct stored_moment *stored = table_row(copy, TABLE_MOMENTS, row);
        bool is_phase = stored->kind == MOMENT_PHASE;
        if (!stored->is_kept ||
            (is_phase && (uint64_t)stored->number >= table_rows(copy, TABLE_PHASES)))
            continue;
        struct moment_row *moment = &process->sites.moments.rows[process->sites.moments.count++];
        *moment = (struct moment_row){
            .kind = (int)stored->kind,
            .number = stored->kind == MOMENT_PEAK ? stored->high_bytes
                      : is_phase                  ? 0
                                                  : smaller(larger(stored->number, 0), INT32_MAX),
            .phase = is_phase ? collection->names[TABLE_PHASES][stored->number] : "",
            .time_ns = smaller(larger(stored->time_ns, 0), process->duration_ns),
            .until_ns = smaller(larger(stored->until_ns, 0), process->duration_ns),
            .live_bytes = stored->live_bytes,
            .other_bytes = stored->live_bytes};
        if (!LIST_RESERVE(moment->holdings, collection->scratch,
                          stored->holding_count + stored->sampled_count))
            return false;
        for (uint32_t index = 0, previous = 0; index < stored->holding_count; index++) {
            const struct stored_holding *held = holding_at(copy, stored, index);
            if (held->holder > previous)
                divide_holder(collection, stored, held, portions, moment);
            previous = (uint32_t)larger(previous, held->holder);
        }
        /* A free may have been summed without the allocation that it undid. */
        moment->live_bytes -= smaller(moment->other_bytes, 0);
        moment->other_bytes = larger(moment->other_bytes, 0);
    }
    LIST_SORT(process->sites.moments, by_time);
    rank_peaks(&process->sites);
    return true;
}
