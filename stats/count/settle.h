/* Keeping the ledger small, however many threads and epochs come and go.
 *
 * When a thread is gone, its accounts are settled into their origins. An origin whose thread or
 * epoch has ended, and whose blocks are all freed, is swept into the origin of its name, and its
 * number is used again. Callers hold the record's lock.
 */
#pragma once

#include "stats/count/arena.h"

/* Takes an account from its thread, which is the caller or is gone. */
void account_settle(struct record *record, struct account *account);

void origins_sweep(struct record *record);

/* Sums the counts, and keeps the higher peaks. */
void thread_counts_add(struct thread_counts *sum, const struct thread_counts *part);

/* Adds the counts of a thread that is gone to those of its name. */
void stored_arena_add_to_name(const struct record *record, const struct stored_arena *arena);
