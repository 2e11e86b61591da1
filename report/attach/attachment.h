/* Starting and stopping the counting in a process that began with no preload.
 *
 * The caller has blocked the signals in `interruptions`.
 */
#pragma once

#include "report/input/records.h"

struct attach_plan {
    pid_t pid;
    int64_t patience_us; /* for a safe point */
    int64_t stop_us;     /* becomes the longest time for which a thread was kept from its work */
};

/* One command at a time may use the functions below. Its turn ends as it closes `*turn`. */
bool attachment_await_turn(const struct attach_plan *plan, int *turn, GError **error);

/* `settings` are entries of an environment, and end with NULL. */
bool attachment_start(struct attach_plan *plan, char *const *settings, GError **error);

/* From now on nothing is counted, and the record stands still. Its tables stay, to be read. False
 * if the process has none, as after exec; only a refusal sets `error`. */
bool attachment_pause(const struct attach_plan *plan, GError **error);

/* Restores its calls, and gives back the memory. The record's file is the caller's to remove. */
bool attachment_end(struct attach_plan *plan, GError **error);
