/* Epochs: the stretches between snapshots. Callers hold the record's lock.
 *
 * An epoch is stored as the process's totals at its end, so its figures always reconcile. When the
 * table is full, the two oldest merge.
 */
#pragma once

#include "stats/record/record.h"

/* Returns the number of the epoch that it closed. */
int64_t epoch_close(struct record *record, const char *label, int64_t time_ns);

void epoch_note_pause(struct record *record, int64_t number, int64_t pause_ns);

/* The open epoch, as it would be stored if it closed now. */
struct stored_epoch epoch_so_far(struct record *record, int64_t time_ns);

/* The figures of `epoch`, which follows the first `earlier` stored ones. What it kept is left 0. */
struct epoch_row epoch_figures(const struct record *record, uint32_t earlier,
                               const struct stored_epoch *epoch);
