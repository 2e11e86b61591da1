#include "stats/count/trends.h"

#define FIRST_WINDOW_NS (100 * MICROSECOND_NS)

/* Until a site has held this much it has no row, and its floors read 0. */
enum { LEAST_FOLLOWED_BYTES = 512 };

static void double_the_windows(struct record *record)
{
    struct trend_windows *windows = &record->header->windows;
    int64_t *census_ns = windows->first_census_ns;
    FOR_EACH_STORED (struct stored_trend, trend, record, TABLE_TRENDS) {
        int64_t *floors = trend->floor_bytes;
        for (size_t from = 0; from < TREND_WINDOWS; from += 2)
            floors[from / 2] = smaller(floors[census_ns[from] ? from : from + 1],
                                       floors[census_ns[from + 1] ? from + 1 : from]);
        trend->largest_fall_bytes /= 2;
    }
    for (size_t to = 0; to < TREND_WINDOWS; to++)
        census_ns[to] = 2 * to >= TREND_WINDOWS ? 0
                        : census_ns[2 * to]     ? census_ns[2 * to]
                                                : census_ns[2 * to + 1];
    windows->length_ns *= 2;
}

static void follow(struct record *record, struct stored_holder *holder)
{
    uint64_t key = holder_key(holder->stack, NO_ROW);
    holder->trend = (uint32_t)map_get(&record->holder_links, key);
    struct stored_trend *trend =
        holder->trend ? NULL : table_append_link(record, TABLE_TRENDS, &holder->trend);
    if (trend) {
        trend->stack = holder->stack;
        map_put(&record->holder_links, key, holder->trend);
    }
}

void trends_add_census(struct record *record, int64_t time_ns)
{
    struct trend_windows *windows = &record->header->windows;
    windows->length_ns = larger(windows->length_ns, FIRST_WINDOW_NS);
    while (time_ns / windows->length_ns >= TREND_WINDOWS)
        double_the_windows(record);
    FOR_EACH_STORED (struct stored_holder, holder, record, TABLE_HOLDERS) {
        if (!holder->trend && holder->bytes >= LEAST_FOLLOWED_BYTES && holder->stack)
            follow(record, holder);
        if (holder->trend)
            ((struct stored_trend *)table_row(record, TABLE_TRENDS, holder->trend - 1))->bytes +=
                holder->bytes;
    }
    int64_t window = time_ns / windows->length_ns;
    bool is_first = !windows->first_census_ns[window];
    FOR_EACH_STORED (struct stored_trend, trend, record, TABLE_TRENDS) {
        int64_t bytes = trend->bytes;
        trend->floor_bytes[window] = is_first ? bytes : smaller(trend->floor_bytes[window], bytes);
        trend->largest_fall_bytes = larger(trend->largest_fall_bytes, trend->latest_bytes - bytes);
        trend->latest_bytes = bytes;
        trend->bytes = 0;
    }
    if (is_first)
        windows->first_census_ns[window] = time_ns;
}
