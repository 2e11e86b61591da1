/* Adds up one figure of a process's call sites by the function that is to blame, without malloc.
 *
 *     tally_clear(&tally);
 *     FOR_EACH (row, process->sites.rows)
 *         tally_add(&tally, row, row->cost.live_bytes, row->live_bytes_error);
 *     holder_list top = tally_top(&tally, 3);
 */
#pragma once

#include "stats/blame/stacks.h"
#include "stats/profile/profile.h"

struct tally {
    const struct process *process;
    struct stack_maker maker;
    const struct stack **stacks; /* by node */
    const struct stack *other;
    LIST(struct tally_part) parts;
    LIST(struct tally_sum) sums;
};

/* The process is no forked one. False without memory. End it either way; results stay in the
 * scratch. */
bool tally_begin(struct tally *tally, const struct process *process, size_t most_rows,
                 struct scratch *scratch);
void tally_end(struct tally *tally);

void tally_clear(struct tally *tally);
void tally_add(struct tally *tally, const struct site_row *row, int64_t bytes, int64_t error);

/* The functions whose sums are furthest from 0. */
holder_list tally_top(struct tally *tally, size_t most);

/* After tally_top: the sum of another figure of site_row, over the rows of one of its functions. */
int64_t tally_sum_of(const struct tally *tally, size_t rank, size_t offset);
