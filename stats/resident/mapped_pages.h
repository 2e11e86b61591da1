/* How much of what each call site mapped is resident. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/resident/gauge.h"

struct mapped_piece {
    struct range span;
    uint32_t site; /* an index into mapped_rows */
};

/* By address. */
struct mapped_pieces {
    struct mapped_piece *rows;
    size_t count;
    size_t capacity;
    size_t sites;
};

/* Makes room for the ranges of a process that has just been collected. False without memory. */
bool mapped_pieces_reserve(struct mapped_pieces *pieces, const struct process *process,
                           struct scratch *scratch);

/* Leaves out a range whose site is not in the profile. */
void mapped_pieces_add(struct mapped_pieces *pieces, struct mapped_piece piece);

/* Fills in the process's and the sites' resident bytes, and each mapping's `mapped_bytes`. */
void mapped_pieces_gauge(const struct mapped_pieces *pieces, struct gauge *gauge,
                         struct process *process);
