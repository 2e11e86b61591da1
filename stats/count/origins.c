#include "stats/count/origins.h"

#include "stats/count/settle.h"
#include "stats/host/pages.h"

#include <string.h>

static uint32_t known_origin(const struct arena *arena, const struct origin *wanted)
{
    for (uint32_t number = 0; number < arena->account_capacity; number++) {
        if (!arena->accounts[number])
            continue;
        const struct origin *origin = origin_at(arena->record, number);
        if (origin->arena == wanted->arena && origin->epoch == wanted->epoch &&
            origin->phase == wanted->phase && origin->tag == wanted->tag)
            return number;
    }
    return NO_ROW;
}

uint32_t arena_origin_for(struct arena *arena, struct birthplace place)
{
    struct record *record = arena->record;
    struct origin wanted = {.kind = ORIGIN_OF_THREAD,
                            .name = (uint16_t)arena->stored->name,
                            .phase = place.phase,
                            .tag = place.tag,
                            .arena = arena->row,
                            .epoch = arena->epoch};
    uint32_t origin = known_origin(arena, &wanted);
    if (origin != NO_ROW)
        return origin;
    if (--record->origins_until_sweep == 0) {
        origins_sweep(record);
        record->origins_until_sweep =
            (uint32_t)larger(LEAST_ORIGINS_BETWEEN_SWEEPS, record->thread_origins / 2);
    }
    origin = record->thread_origins < MAX_THREAD_ORIGINS ? origin_add(record, wanted) : NO_ROW;
    if (origin != NO_ROW)
        return origin;
    record_note(record, SHORTFALL_ORIGINS_SHARED);
    return origin_of_name(record, &wanted);
}

void arena_release_accounts(struct arena *arena)
{
    if (arena->accounts != arena->first_accounts)
        pages_unmap(arena->accounts, arena->account_capacity * sizeof(struct account *));
}

static bool widen_accounts(struct arena *arena, uint32_t origin)
{
    uint32_t capacity = arena->account_capacity;
    while (capacity <= origin)
        capacity *= 4;
    struct account **accounts = pages_map(capacity * sizeof(struct account *));
    if (!accounts)
        return false;
    memcpy(accounts, arena->accounts, arena->account_capacity * sizeof(struct account *));
    arena_release_accounts(arena);
    arena->accounts = accounts;
    arena->account_capacity = capacity;
    return true;
}

struct account *arena_account_for(struct arena *arena, uint32_t origin)
{
    struct record *record = arena->record;
    if (origin >= arena->account_capacity && !widen_accounts(arena, origin))
        return NULL;
    if (arena->accounts[origin])
        return arena->accounts[origin];
    uint32_t row = account_add(record, origin, arena->row);
    if (row == NO_ROW)
        return NULL;
    struct account *account = account_at(record, row);
    const struct origin *born = origin_at(record, origin);
    bool same_name = born->name == arena->stored->name || origin == SPILL_ORIGIN;
    account->foreign = born->kind == ORIGIN_OF_NAME ? !same_name : born->arena != arena->row;
    return arena->accounts[origin] = account;
}
