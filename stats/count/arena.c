/* An arena's life, and where its blocks are born. The counting is in arena_count.c. */
#include "stats/count/arena.h"

#include "stats/count/history.h"
#include "stats/count/settle.h"
#include "stats/count/tasks.h"
#include "stats/host/pages.h"
#include "stats/record/names.h"
#include "stats/record/requests.h"

#include <string.h>

static bool claim_row(struct arena *arena, const char *name)
{
    struct record *record = arena->record;
    arena->row = record->vacant_arena;
    if (arena->row != NO_ROW)
        record->vacant_arena = stored_arena_at(record, arena->row)->next_vacant;
    else if ((arena->row = table_append(record, TABLE_ARENAS)) == NO_ROW)
        return false;
    arena->stored = stored_arena_at(record, arena->row);
    memset(&arena->stored->counts, 0, sizeof arena->stored->counts);
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++)
        shared_write(&arena->stored->escaped_bytes[kind], 0);
    arena->stored->writer = arena;
    arena->stored->name = name_intern_locked(record, TABLE_THREAD_NAMES, name);
    return true;
}

static void release_row(struct arena *arena)
{
    arena->stored->name = NO_ROW;
    arena->stored->next_vacant = arena->record->vacant_arena;
    arena->record->vacant_arena = arena->row;
}

bool arena_open(struct arena *arena, struct record *record, const char *name)
{
    /* The scopes' stacks are large, and need no clearing above their depth. */
    memset(arena, 0, offsetof(struct arena, scopes.tags));
    arena->record = record;
    arena->accounts = arena->first_accounts;
    arena->account_capacity = FIRST_ACCOUNTS;

    record_lock(record);
    if (claim_row(arena, name)) {
        /* The account to fall back on when there is no memory for another. */
        arena->account = ledger_account_for(arena, SPILL_ORIGIN);
        if (!arena->account)
            release_row(arena);
    }
    record_unlock(record);
    if (!arena->account)
        return false;
    /* Threads that make few calls must not all draw the same gaps. Each moves the generation. */
    arena->random = (uint64_t)shared_read(&record->header->generation);
    arena_draw_tick(arena, PAUSE_ALLOCATE);
    arena_draw_tick(arena, PAUSE_FREE);
    arena->step_bytes = footprint_join(record);
    arena_refresh(arena);
    return true;
}

void arena_retire(struct arena *arena)
{
    arena_refresh(arena);
    scopes_end_all(arena);
    arena_publish(arena);
    footprint_leave(arena->record, arena->step_bytes);
    arena->step_bytes = 0;
    arena_refresh(arena);
}

void arena_close(struct arena *arena)
{
    struct record *record = arena->record;
    if (arena->step_bytes > 0)
        arena_retire(arena);
    record_lock(record);
    accounts_settle(arena);
    stored_arena_add_to_name(record, arena->stored);
    release_row(arena);
    record_unlock(record);
    arena_release_accounts(arena);
}

void arena_release_accounts(struct arena *arena)
{
    if (arena->accounts != arena->first_accounts)
        pages_unmap(arena->accounts, arena->account_capacity * sizeof(struct account *));
}

void arena_rename(struct arena *arena, const char *name)
{
    struct record *record = arena->record;
    record_lock(record);
    shared_write(&arena->stored->name, name_intern_locked(record, TABLE_THREAD_NAMES, name));
    for (uint32_t number = 0; number < arena->account_capacity; number++) {
        if (arena->accounts[number] && origin_at(record, number)->arena == arena->row)
            origin_at(record, number)->name = (uint16_t)arena->stored->name;
    }
    record_unlock(record);
}

static void open_origin(struct arena *arena, int64_t epoch)
{
    record_lock(arena->record);
    /* Step off the old account first: once the epoch moves on, a sweep may take it. */
    arena_move_to(arena, arena->accounts[SPILL_ORIGIN]);
    arena->epoch = epoch;
    struct account *account = ledger_account_for(arena, ledger_origin_for(arena, arena->place));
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

    tasks_book_drift(arena);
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
    arena_aim(arena);
}
