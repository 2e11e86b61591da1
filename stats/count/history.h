/* What the footprint did over time: the timeline, the phases and their spans, and the epochs.
 *
 * Threads raise just one high, the window's. Whenever a point, span or epoch ends, that high is
 * handed to all that are open and a new window starts. So none of them can lose a peak.
 *
 * Every function here needs the record's lock.
 */
#pragma once

#include "stats/count/timeline.h"

/* Who began a phase, when it was not a thread. */
enum phase_owner { OWNER_PROCESS = MAX_ARENAS, OWNER_OUTSIDE, OWNER_FUNCTION };

/* Opens the first point, span and epoch. */
void history_start(struct record *record, const char *phase, struct level level);

/* Closes the window, and ends the timeline's open point if its time is up. Gives the moment back
 * with a time that does not run backwards. */
struct moment history_advance(struct record *record, struct moment now);

/* A high of its own, for sightings.h. */
int64_t history_sighted_high(const struct record *record, int64_t live_bytes);
void history_restart_sighted_high(struct record *record, int64_t live_bytes);

/* Ends the open point and span for good. For a reader's copy. */
void history_finish(struct record *record, struct moment now);

/* False when too many phases are open. */
bool phase_begin(struct record *record, uint32_t phase, uint32_t owner, struct moment now);

/* Ends the latest phase that `owner` began. False if there is none. */
bool phase_end(struct record *record, uint32_t owner, struct moment now);

/* A thread enters or leaves a function's phase, which is open while any is in it. A series of these
 * comes after history_advance, and before history_follow_top. */
void function_phase_enter(struct record *record, uint32_t phase);
void function_phase_leave(struct record *record, uint32_t phase);

/* Starts a new span if the latest open phase is not that of the present one. */
void history_follow_top(struct record *record, struct moment now);

/* Replaces the process's own phase (startup, main, exit). Phases that threads have open stay
 * current, unless `on_top`. */
void phase_switch(struct record *record, uint32_t phase, bool on_top, struct moment now);
