#include "stats/count/refresh.h"

#include "stats/count/origins.h"
#include "stats/count/requests.h"

void arena_refresh(struct arena *arena)
{
    struct record *record = arena->record;
    /* Read first, so that news arriving from here on leaves the arena stale. */
    shared_write(&arena->generation, shared_read(&record->header->generation));
    arena->peak_number = shared_read(&record->header->peak_number);
    arena->owners = owners_now(record);
    if (requests_are_waiting(record) ||
        arena->epoch != shared_read(&record->header->history.epoch)) {
        record_lock(record);
        requests_apply(record);
        if (arena->epoch != record->header->history.epoch)
            arena_enter_epoch(arena, record->header->history.epoch);
        record_unlock(record);
    }
    if (shared_read(&record->exact_peak))
        arena_give_up_allowance(arena);
    arena->alone =
        arena->allowance_bytes > 0 && shared_read(&record->header->footprint.threads) == 1;
    arena_choose_place(arena);
    arena_set_thresholds(arena);
}
