#include "stats/resident/mapped_pages.h"

/* For what has been mapped since the profile was collected. */
enum { SPARE_PIECES = 1024, MOST_PIECES = 1 << 24 };

bool mapped_pieces_reserve(struct mapped_pieces *pieces, const struct process *process,
                           struct scratch *scratch)
{
    int64_t capacity = SPARE_PIECES;
    FOR_EACH (row, process->sites.mapped_rows)
        capacity += row->cost.live_blocks;
    pieces->capacity = (size_t)smaller(capacity, MOST_PIECES);
    pieces->sites = process->sites.mapped_rows.count;
    return LIST_RESERVE(*pieces, scratch, pieces->capacity);
}

void mapped_pieces_add(struct mapped_pieces *pieces, struct mapped_piece piece)
{
    if (piece.site >= pieces->sites)
        return;
    size_t last = pieces->count - 1;
    if (pieces->count && pieces->rows[last].site == piece.site &&
        pieces->rows[last].span.end == piece.span.start)
        pieces->rows[last].span.end = piece.span.end;
    else if (pieces->count < pieces->capacity)
        pieces->rows[pieces->count++] = piece;
}

void mapped_pieces_gauge(const struct mapped_pieces *pieces, struct gauge *gauge,
                         struct process *process)
{
    const struct mapped_piece *first = pieces->rows;
    const struct mapped_piece *end = first ? first + pieces->count : NULL;
    process->mapped.resident_bytes = 0;
    FOR_EACH (mapping, gauge->mappings) {
        while (first < end && first->span.end <= mapping->start)
            first++;
        for (const struct mapped_piece *piece = first;
             piece < end && piece->span.start < mapping->end; piece++) {
            struct site_row *row = &process->sites.mapped_rows.rows[piece->site];
            int64_t bytes =
                gauge_span(gauge, piece->span, mapping, mapping->rss_bytes - mapping->mapped_bytes);
            row->resident_bytes += bytes;
            row->shared_bytes += mapping->shared ? bytes : 0;
            mapping->mapped_bytes += bytes;
        }
        process->mapped.resident_bytes += mapping->mapped_bytes;
    }
}
