#include "stats/count/origins.h"

#include "stats/count/settle.h"

/* Without a bound, threads that all free each other's blocks would need accounts by the square. */
enum { MAX_FOREIGN_ACCOUNTS = 1 << 14 };

struct visit {
    struct arena *arena;
    void (*function)(struct arena *arena, struct account *account);
};

static void visit_if_held(void *context, uint64_t key, uint64_t value)
{
    const struct visit *visit = context;
    (void)key;
    if (arena_holds(visit->arena, (struct account *)value))
        visit->function(visit->arena, (struct account *)value);
}

/* An account may be visited twice. */
static void visit_accounts(struct arena *arena, const struct number_map *accounts,
                           void (*function)(struct arena *arena, struct account *account))
{
    map_visit(accounts, visit_if_held, &(struct visit){arena, function});
}

static void settle(struct arena *arena, struct account *account)
{
    account_settle(arena->record, account);
}

static void settle_if_foreign(struct arena *arena, struct account *account)
{
    if (account->temporaries == FOREIGN_ACCOUNT)
        settle(arena, account);
}

static struct account *file_account(struct arena *arena, struct account *account, uint64_t key)
{
    if (!account || map_put(&arena->accounts, key, (uintptr_t)account))
        return account;
    settle(arena, account);
    return NULL;
}

static void file_by_origin(struct arena *arena, struct account *account)
{
    file_account(arena, account, account->origin + 1);
}

static struct account *account_with(struct arena *arena, uint32_t origin)
{
    struct account *account = (struct account *)map_get(&arena->accounts, origin + 1);
    if (arena_holds(arena, account) && account->origin == origin)
        return account;
    return file_account(arena, account_add(arena->record, origin, arena->row), origin + 1);
}

struct account *arena_open_account_with(struct arena *arena, uint32_t origin)
{
    struct record *record = arena->record;
    lock_take(&record->lock);
    if (++arena->foreign_accounts > MAX_FOREIGN_ACCOUNTS ||
        (!record->vacant_account && table_rows(record, TABLE_ACCOUNTS) == MAX_ACCOUNTS)) {
        record_mark_change(record);
        visit_accounts(arena, &arena->accounts, settle_if_foreign);
        record_mark_change(record);
        arena->foreign_accounts = 0;
    }
    struct account *account = account_with(arena, origin);
    const struct origin *born = origin_at(record, origin);
    bool is_own = born->kind == ORIGIN_OF_NAME &&
                  (born->name == arena->stored->name || origin < SPILL_ORIGIN + SIZE_KINDS);
    if (account && !is_own)
        account->temporaries = FOREIGN_ACCOUNT;
    lock_release(&record->lock);
    return account;
}

static void sweep_now_and_then(struct record *record)
{
    if (--record->origins_until_sweep > 0)
        return;
    record_mark_change(record);
    origins_sweep(record);
    record_mark_change(record);
    record->origins_until_sweep =
        (uint32_t)larger(LEAST_ORIGINS_BETWEEN_SWEEPS, record->used_origins / 2);
}

/* An origin that all threads of a name share. The thread may have freed some of its blocks under an
 * earlier name, in an account that could be settled at any time. */
static struct account *share_account(struct arena *arena, const struct origin *wanted, uint64_t key)
{
    record_note(arena->record, SHORTFALL_ORIGINS_SHARED);
    uint32_t origin = origin_of_name(arena->record, wanted);
    struct account *account = account_with(arena, origin);
    if (account && account->temporaries == FOREIGN_ACCOUNT) {
        settle(arena, account);
        account = account_with(arena, origin);
    }
    /* With no stack, the keys that lead to it would have no bound. */
    if (account && origin_at(arena->record, origin)->site.stack == wanted->site.stack)
        map_put(&arena->accounts, key, (uintptr_t)account);
    return account;
}

struct account *arena_open_account(struct arena *arena, struct birth_site site, bool was_walked)
{
    struct record *record = arena->record;
    uint64_t key = birth_key(site, arena->place);
    struct account *account;
    lock_take(&record->lock);
    struct origin wanted = {.kind = ORIGIN_OF_THREAD,
                            .first_was_walked = was_walked,
                            .name = (uint16_t)arena->stored->name,
                            .phase = arena->place.phase,
                            .tag = arena->place.tag,
                            .site = site,
                            .arena = arena->row,
                            .epoch = arena->epoch};
    sweep_now_and_then(record);
    uint32_t origin = ledger_is_fuller_than(record, 14) ? NO_ROW : origin_add(record, wanted);
    if (origin == NO_ROW)
        account = share_account(arena, &wanted, key);
    else if ((account = file_account(arena, account_add(record, origin, arena->row), key)))
        owners_set(record, origin, owner_tag(arena->row) + (uintptr_t)account);
    else
        origin_at(record, origin)->arena = NO_ROW;
    lock_release(&record->lock);
    return account;
}

void arena_enter_epoch(struct arena *arena, int64_t epoch)
{
    arena->epoch = epoch;
    if (arena->accounts.count == 0)
        return;
    struct number_map old = arena->accounts;
    arena->accounts = (struct number_map){.is_private = true};
    visit_accounts(arena, &old, file_by_origin);
    map_release(&old);
}

static void rename_origin(struct arena *arena, struct account *account)
{
    struct origin *origin = origin_at(arena->record, account->origin);
    if (origin->arena == arena->row)
        origin->name = (uint16_t)arena->stored->name;
}

void arena_rename_origins(struct arena *arena)
{
    visit_accounts(arena, &arena->accounts, rename_origin);
}

void arena_settle_accounts(struct arena *arena)
{
    visit_accounts(arena, &arena->accounts, settle);
    map_clear(&arena->accounts);
}
