/* When the program was where, from which the command finds its stages.
 *
 * Each stack that is walked anyway, for a new site or a sample, is a sighting of its outermost
 * frames. The program is taken to stay there until a sighting somewhere else, and the heap's
 * highest value meanwhile is that place's. A place has one row, however often the program comes
 * back.
 */
#pragma once

#include "stats/count/arena.h"
#include "stats/record/site_rows.h"

/* Starts zeroed, but for the record. */
struct sightings {
    struct record *record;
    uint32_t stack;         /* shared; the present place */
    uint32_t vacant;        /* a link */
    struct number_map rows; /* by stack */
    /* Of a first stay, whose row is not in the map yet: its thread, and all that that had
     * allocated. */
    const struct arena *newcomer;
    int64_t allocated_bytes;
};

void sightings_move(struct sightings *sightings, struct arena *arena, uint32_t stack);

/* Before the allocation is counted. `stack` is a link to a node of at most SIGHTED_FRAMES. */
static inline void sightings_add(struct sightings *sightings, struct arena *arena, uint32_t stack)
{
    if (stack != shared_read(&sightings->stack))
        sightings_move(sightings, arena, stack);
}

/* Ends the stay at a place that began at `since_ns`. */
void sighting_close(struct stored_sighting *row, int64_t since_ns, int64_t time_ns,
                    int64_t peak_bytes);
