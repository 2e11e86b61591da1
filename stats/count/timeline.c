#include "stats/count/timeline.h"

/* A reading costs some 25 microseconds, and the early points are merged in any longer run. So the
 * gap between readings grows with the process's age, within these bounds. */
#define SHORTEST_RSS_GAP_NS MILLISECOND_NS
#define LONGEST_RSS_GAP_NS (10 * MILLISECOND_NS)
enum { RSS_GAPS_IN_AGE = 16 };

static struct timeline_point *point_at(const struct record *record, int64_t index)
{
    return table_row(record, TABLE_TIMELINE, (uint32_t)index);
}

static int64_t cell_start_ns(const struct history *history, int64_t time_ns)
{
    return time_ns - time_ns % history->point_length_ns;
}

static void keep_highs(struct timeline_point *point, const struct timeline_point *other)
{
    point->peak_bytes = larger(point->peak_bytes, other->peak_bytes);
    point->mapped_peak_bytes = larger(point->mapped_peak_bytes, other->mapped_peak_bytes);
}

static bool is_flat(const struct timeline_point *point)
{
    return point->peak_bytes == point->live_bytes &&
           point->mapped_peak_bytes == point->mapped_bytes;
}

static void double_the_grid(struct record *record)
{
    struct history *history = &record->header->history;
    history->point_length_ns *= 2;
    int64_t kept = 1;
    for (int64_t i = 1; i < history->point_count; i++) {
        struct timeline_point point = *point_at(record, i);
        struct timeline_point *last = point_at(record, kept - 1);
        int64_t cell_ns = cell_start_ns(history, point.time_ns - 1);
        if (last->time_ns > cell_ns) {
            keep_highs(&point, last);
            /* A long flat stretch is only shortened: merged, it would look as high as this peak. */
            int64_t last_start_ns = kept > 1 ? point_at(record, kept - 2)->time_ns : 0;
            if (last_start_ns < cell_ns && is_flat(last))
                last->time_ns = cell_ns;
            else
                kept--;
        }
        *point_at(record, kept++) = point;
    }
    history->point_count = kept;
}

void timeline_end_point(struct record *record, struct moment now)
{
    struct history *history = &record->header->history;
    while (history->point_count == MAX_POINTS && history->point_length_ns <= now.time_ns)
        double_the_grid(record);
    bool is_later = history->point_count == 0 ||
                    now.time_ns > point_at(record, history->point_count - 1)->time_ns;
    bool has_room = history->point_count < table_rows(record, TABLE_TIMELINE) ||
                    (is_later && table_append(record, TABLE_TIMELINE) != NO_ROW);
    struct stored_mapped *mapped = &record->header->mapped;
    int64_t mapped_bytes = shared_read(&mapped->live_bytes);
    struct timeline_point point = {
        .time_ns = now.time_ns,
        .live_bytes = now.level.bytes,
        .peak_bytes = larger(history->point_peak_bytes, now.level.bytes),
        .rss_bytes = history->rss_bytes,
        .mapped_bytes = mapped_bytes,
        .mapped_peak_bytes =
            larger(shared_swap(&mapped->window_peak_bytes, mapped_bytes), mapped_bytes),
    };
    if (is_later && has_room)
        history->point_count++;
    else if (history->point_count > 0)
        keep_highs(&point, point_at(record, history->point_count - 1));
    else
        return;
    *point_at(record, history->point_count - 1) = point;
    history->point_peak_bytes = now.level.bytes;
}

void timeline_read_rss(struct record *record, int64_t time_ns)
{
    struct history *history = &record->header->history;
    shared_write(&history->rss_read_ns, time_ns);
    history->rss_bytes = record->host.rss_bytes();
    history->max_rss_bytes = larger(history->max_rss_bytes, history->rss_bytes);
}

bool timeline_rss_is_due(const struct record *record, int64_t time_ns)
{
    int64_t gap_ns =
        smaller(larger(time_ns / RSS_GAPS_IN_AGE, SHORTEST_RSS_GAP_NS), LONGEST_RSS_GAP_NS);
    return time_ns >= shared_read(&record->header->history.rss_read_ns) + gap_ns;
}

void timeline_advance(struct record *record, struct moment now)
{
    struct history *history = &record->header->history;
    if (now.time_ns < history->point_end_ns)
        return;
    if (record->host.rss_bytes && timeline_rss_is_due(record, now.time_ns))
        timeline_read_rss(record, now.time_ns);
    timeline_end_point(record, (struct moment){history->point_end_ns, now.level});
    int64_t quiet_until_ns = cell_start_ns(history, now.time_ns);
    if (quiet_until_ns > history->point_end_ns)
        timeline_end_point(record, (struct moment){quiet_until_ns, now.level});
    shared_write(&history->point_end_ns,
                 cell_start_ns(history, now.time_ns) + history->point_length_ns);
}
