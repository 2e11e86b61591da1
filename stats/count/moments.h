/* Which moments have their holders kept: the highest separate peaks, each phase's peak, each
 * epoch's end, and times spread over the run.
 *
 * A high costs only a mark (struct marks). Its census waits until the footprint has fallen from it
 * or the phases change, and is then still that of the high itself. Censuses are rationed to a fixed
 * share of the time, and a high that must wait for one stays marked.
 *
 * Callers hold the record's lock, unless a function says otherwise.
 */
#pragma once

#include "stats/count/kept_moments.h"
#include "stats/count/timeline.h"

/* The high whose holders are not kept yet, or 0. Needs no lock. */
static inline int64_t marked_bytes(const struct record *record)
{
    return shared_read(peak_is_set_aside(record) ? &record->header->marks.lesser_bytes
                                                 : &record->header->footprint.peak_bytes);
}

/* Whether a footprint that has just been published is one for moments_note_fall. Needs no lock. */
static inline bool moments_mind_level(const struct record *record, int64_t bytes)
{
    int64_t high_bytes = marked_bytes(record);
    if (high_bytes)
        return bytes < high_bytes - separating_bytes(high_bytes);
    int64_t low_bytes = shared_read(&record->header->marks.low_bytes);
    return bytes < low_bytes - separating_bytes(low_bytes) / 2;
}

/* Takes the lock itself. */
void moments_note_fall(struct record *record, struct moment now);

/* These two go around any change of the open phases. */
void moments_leave_phases(struct record *record, struct moment now);
void moments_enter_phases(struct record *record, struct moment now);

void moments_end_epoch(struct record *record, int64_t number, int64_t time_ns);

/* For a heap that has stood still from `since_ns` until now. Takes a census if one is due. */
void moments_pass_time(struct record *record, int64_t since_ns, struct moment now);

/* Keeps the high that is still marked. For a reader's copy. */
void moments_finish(struct record *record, struct moment now);
