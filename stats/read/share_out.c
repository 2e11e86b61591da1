#include "stats/read/share_out.h"

#include "stats/wide.h"

/* Fractions are multiples of 1 / ONE. */
#define ONE (INT64_C(1) << 30)

static int64_t scaled(int64_t value, int64_t part, int64_t whole)
{
    return (int64_t)((wide)value * (wide)part / (wide)whole);
}

/* As for a poll of so many samples. One more is imagined on each side, since a stack that none of a
 * few samples fell on is not thereby known to be empty. */
static int64_t standard_error(int64_t rest, int64_t part, int64_t whole, int64_t samples)
{
    samples = smaller(samples, ONE);
    int64_t fraction = ((whole ? scaled(samples * ONE, part, whole) : 0) + ONE) / (samples + 2);
    return scaled(rest, square_root(fraction * (ONE - fraction) / larger(samples, 1)), ONE);
}

/* Returns how much of the site was not sampled. */
static int64_t share_figure(int64_t total, struct portion *portions, size_t count,
                            enum shared_figure figure, int64_t samples)
{
    int64_t sampled = 0;
    int64_t implied = 0;
    for (size_t i = 0; i < count; i++) {
        sampled += portions[i].sampled[figure];
        implied += portions[i].implied[figure];
    }
    /* The samples of a running process are read later than its sites, and may hold more. */
    bool is_ahead = sampled > total;
    int64_t rest = is_ahead ? total : total - sampled;
    int64_t whole = is_ahead ? sampled : implied;
    int64_t weights_so_far = 0;
    int64_t given = 0;
    for (struct portion *portion = portions; portion < portions + count; portion++) {
        int64_t weight = is_ahead ? portion->sampled[figure] : portion->implied[figure];
        weights_so_far += weight;
        int64_t due = whole ? scaled(rest, weights_so_far, whole) : rest;
        portion->share[figure] = due - given + (is_ahead ? 0 : portion->sampled[figure]);
        portion->error[figure] =
            count > 1 && !is_ahead ? standard_error(rest, weight, whole, samples) : 0;
        given = due;
    }
    return is_ahead ? 0 : rest;
}

/* No stack can have held more at the peak than it allocated, or have more temporaries than frees.
 */
static int64_t room_in(const struct portion *portion, enum shared_figure figure)
{
    const int64_t *share = portion->share;
    return (figure == TEMPORARIES ? share[FREED_BLOCKS] : share[LIVE_BYTES] + share[FREED_BYTES]) -
           share[figure];
}

/* Each figure has samples of its own, so one may outgrow another. The excess goes where it fits. */
static void move_excess(struct portion *portions, size_t count, enum shared_figure figure)
{
    struct portion *taker = portions;
    for (struct portion *giver = portions; giver < portions + count; giver++)
        while (room_in(giver, figure) < 0 && taker < portions + count) {
            int64_t moved = smaller(-room_in(giver, figure), larger(room_in(taker, figure), 0));
            giver->share[figure] -= moved;
            taker->share[figure] += moved;
            taker += room_in(taker, figure) <= 0;
        }
}

bool share_out(const int64_t site[SHARED_FIGURES], struct portion *portions, size_t count,
               int64_t sample_bytes)
{
    /* The figure that tells how many samples there are behind each. */
    static const enum shared_figure in_bytes[SHARED_FIGURES] = {
        LIVE_BYTES, LIVE_BYTES, FREED_BYTES, FREED_BYTES, AT_PEAK_BYTES, FREED_BYTES};
    bool is_all_sampled = true;
    for (enum shared_figure figure = 0; figure < SHARED_FIGURES; figure++) {
        int64_t implied_bytes = 0;
        for (size_t i = 0; i < count; i++)
            implied_bytes += portions[i].implied[in_bytes[figure]];
        int64_t samples = (implied_bytes + sample_bytes / 2) / larger(sample_bytes, 1);
        is_all_sampled &= share_figure(site[figure], portions, count, figure, samples) == 0;
    }
    move_excess(portions, count, AT_PEAK_BYTES);
    move_excess(portions, count, TEMPORARIES);
    return is_all_sampled;
}
