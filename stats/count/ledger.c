#include "stats/count/ledger.h"

#include "stats/count/arena.h"
#include "stats/count/settle.h"
#include "stats/host/pages.h"
#include "stats/record/names.h"

#include <string.h>

enum { LEAST_ORIGINS_BETWEEN_SWEEPS = 256, TOTALS_ATTEMPTS = 8 };

static uint32_t new_account(struct record *record, uint32_t origin, uint32_t arena)
{
    uint32_t row = record->vacant_account;
    if (row != NO_ROW)
        record->vacant_account = account_at(record, row)->next_vacant;
    else
        row = table_append(record, TABLE_ACCOUNTS);
    if (row != NO_ROW)
        *account_at(record, row) = (struct account){.origin = origin, .arena = arena, .row = row};
    return row;
}

bool ledger_start(struct record *record, const struct tally inherited[SIZE_KINDS])
{
    for (enum table_id table = 0; table < (enum table_id)NAMED_TABLES; table++)
        name_intern_locked(record, table, OTHER_NAME);
    if (name_intern_locked(record, TABLE_TAGS, "") != UNTAGGED ||
        table_rows(record, TABLE_THREAD_NAMES) == 0 || table_rows(record, TABLE_PHASES) == 0 ||
        table_rows(record, TABLE_TASK_NAMES) == 0 ||
        origin_add(record, (struct origin){.kind = ORIGIN_INHERITED, .tag = UNTAGGED}) !=
            INHERITED_ORIGIN ||
        origin_of_name(record, &(struct origin){0}) != SPILL_ORIGIN ||
        table_rows(record, TABLE_ORIGINS) <= SPILL_ORIGIN)
        return false;
    record->origins_until_sweep = LEAST_ORIGINS_BETWEEN_SWEEPS;

    struct origin *origin = origin_at(record, INHERITED_ORIGIN);
    origin->settled = new_account(record, INHERITED_ORIGIN, NO_ROW);
    if (origin->settled == NO_ROW)
        return false;
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++) {
        account_at(record, origin->settled)->tallies[kind] = inherited[kind];
        struct sighting sighting = footprint_publish(record, kind, tally_level(&inherited[kind]));
        footprint_observe(record, &sighting);
        record->header->inherited_blocks = sighting.level.blocks;
        record->header->inherited_bytes = sighting.level.bytes;
    }
    if (record->header->inherited_blocks > 0) {
        origin->name = (uint16_t)name_intern_locked(record, TABLE_THREAD_NAMES, INHERITED_NAME);
        origin->phase = (uint16_t)name_intern_locked(record, TABLE_PHASES, INHERITED_NAME);
    }
    return true;
}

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

uint32_t ledger_origin_for(struct arena *arena, struct birthplace place)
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

struct account *ledger_account_for(struct arena *arena, uint32_t origin)
{
    struct record *record = arena->record;
    if (origin >= arena->account_capacity && !widen_accounts(arena, origin))
        return NULL;
    if (arena->accounts[origin])
        return arena->accounts[origin];
    uint32_t row = new_account(record, origin, arena->row);
    if (row == NO_ROW)
        return NULL;
    struct account *account = account_at(record, row);
    const struct origin *born = origin_at(record, origin);
    bool same_name = born->name == arena->stored->name || origin == SPILL_ORIGIN;
    account->foreign = born->kind == ORIGIN_OF_NAME ? !same_name : born->arena != arena->row;
    return arena->accounts[origin] = account;
}

void ledger_report_escapes(struct record *record, struct account *account)
{
    uint32_t owner = shared_read(&origin_at(record, account->origin)->arena);
    int64_t bytes = account_unreported_bytes(account);
    if (owner != NO_ROW)
        shared_add(&stored_arena_at(record, owner)->escaped_bytes[SMALL], bytes);
    account->reported_bytes += bytes;
}

bool ledger_agrees(const struct record *record, const struct tally *totals)
{
    int64_t drift = tally_level(totals).bytes - footprint_level(record).bytes;
    return larger(drift, -drift) <= footprint_slack_bytes(record);
}

struct tally ledger_totals(const struct record *record)
{
    struct tally totals = {0};
    for (int attempt = 0; attempt < TOTALS_ATTEMPTS; attempt++) {
        totals = (struct tally){0};
        for (uint32_t row = 0; row < table_rows(record, TABLE_ACCOUNTS); row++) {
            const struct account *account = account_at(record, row);
            if (account->origin != NO_ROW)
                tally_add(&totals, account_sum(account));
        }
        if (ledger_agrees(record, &totals))
            break;
    }
    return totals;
}

struct moment ledger_observe(struct record *record, const struct tally *totals, int64_t time_ns)
{
    /* Totals that were summed while threads ran past them must not set a peak. */
    struct sighting sighting = {.level = ledger_agrees(record, totals) ? tally_level(totals)
                                                                       : footprint_level(record),
                                .time_ns = time_ns,
                                .known_step_bytes = footprint_slack_bytes(record)};
    if (footprint_observe(record, &sighting))
        record_alert(record);
    return (struct moment){time_ns, sighting.level};
}

struct level ledger_kept(const struct record *record, int64_t epoch)
{
    struct tally born = {0};
    for (uint32_t row = 0; row < table_rows(record, TABLE_ACCOUNTS); row++) {
        const struct account *account = account_at(record, row);
        if (account->origin != NO_ROW && origin_at(record, account->origin)->epoch == epoch)
            tally_add(&born, account_sum(account));
    }
    return tally_level(&born);
}
