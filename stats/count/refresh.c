#include "stats/count/refresh.h"

#include "stats/count/origins.h"
#include "stats/count/requests.h"
#include "stats/count/task_highs.h"

static void open_origin(struct arena *arena, int64_t epoch)
{
    record_lock(arena->record);
    /* Step off the old account first: once the epoch moves on, a sweep may take it. */
    arena_move_to(arena, arena->accounts[SPILL_ORIGIN]);
    arena->epoch = epoch;
    struct account *account = arena_account_for(arena, arena_origin_for(arena, arena->place));
    if (account) {
        account->foreign = false;
        arena_move_to(arena, account);
    } else {
        record_note(arena->record, SHORTFALL_ORIGINS_SPILLED);
    }
    record_unlock(arena->record);
}

void arena_choose_origin(struct arena *arena)
{
    const struct history *history = &arena->record->header->history;
    struct birthplace place = scopes_birthplace(&arena->scopes, shared_read(&history->phase));
    int64_t epoch = shared_read(&history->epoch);
    if (epoch != arena->epoch)
        memset(arena->recent, 0, sizeof arena->recent);
    else if (same_place(place, arena->place))
        return;

    tasks_charge_change(arena);
    arena->place = place;
    struct recent_birthplace *recent = arena_recent_for(arena, place);
    if (recent->account && same_place(recent->place, place)) {
        arena_move_to(arena, recent->account);
    } else {
        open_origin(arena, epoch);
        *recent = (struct recent_birthplace){place, arena->account};
    }
    arena_keep_room_in_meters(arena);
}

void arena_refresh(struct arena *arena)
{
    struct record *record = arena->record;
    /* Read first, so that news arriving from here on leaves the arena stale. */
    arena->generation = shared_read(&record->header->generation);
    arena->peak_number = shared_read(&record->header->peak_number);
    arena->alone = arena->step_bytes > 0 && shared_read(&record->header->footprint.threads) == 1;
    account_catch_up(arena->account, arena->peak_number);
    if (requests_are_waiting(record)) {
        record_lock(record);
        requests_apply(record);
        record_unlock(record);
    }
    arena_choose_origin(arena);
    arena_set_marks(arena);
}
