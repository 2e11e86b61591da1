/* Adds up one figure of a process's call sites by the function that is to blame, without malloc.
 *
 *     struct tally tally = {process, .results = scratch};
 *     tally_begin(&tally, 0);
 *     tally_clear(&tally, false);
 *     FOR_EACH (row, process->sites.rows)
 *         tally_add(&tally, row, row->cost.live_bytes, row->live_bytes_error);
 *     holder_list top = tally_top(&tally, 3, ONLY_POSITIVE);
 *     tally_end(&tally);
 */
#pragma once

#include "stats/blame/site.h"
#include "stats/profile/profile.h"

struct tally {
    const struct process *process;
    struct scratch *results;
    struct stack_maker maker; /* only its overrulings are for the caller to set */
    bool own_only;            /* leaves out what came through fork */

    struct scratch working;
    struct process_stacks stacks;
    bool is_mapped;
    LIST(struct tally_part) parts;
    LIST(struct tally_sum) sums;
};

/* Makes room for the process's rows, and some more. False without memory. End it either way. */
bool tally_begin(struct tally *tally, size_t more_rows);
void tally_end(struct tally *tally);

/* Starts a new sum. Mapped memory that is a runtime's pool goes by the pool's name. */
void tally_clear(struct tally *tally, bool is_mapped);
void tally_add(struct tally *tally, const struct site_row *row, int64_t bytes, int64_t error);

enum tally_signs { ONLY_POSITIVE, EITHER_SIGN };

/* The functions whose sums are furthest from 0. */
holder_list tally_top(struct tally *tally, size_t most, enum tally_signs signs);

/* After tally_top: the sum of another figure of site_row, over the rows of one of its functions. */
int64_t tally_sum_of(const struct tally *tally, size_t rank, size_t offset);
