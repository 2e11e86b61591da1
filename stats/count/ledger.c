#include "stats/count/ledger.h"

#include "stats/record/names.h"
#include "stats/record/row_index.h"

enum { TOTALS_ATTEMPTS = 8 };

uint32_t origin_add(struct record *record, struct origin origin)
{
    uint32_t number = record->lowest_vacant_origin;
    while (number < table_rows(record, TABLE_ORIGINS) &&
           origin_at(record, number)->kind != ORIGIN_VACANT)
        number++;
    record->lowest_vacant_origin = number;
    if (number == table_rows(record, TABLE_ORIGINS) &&
        table_append(record, TABLE_ORIGINS) == NO_ROW)
        return NO_ROW;
    origin.settled = NO_ROW;
    if (origin.kind == ORIGIN_OF_THREAD)
        record->thread_origins++;
    else
        origin.arena = NO_ROW;
    *origin_at(record, number) = origin;
    return number;
}

uint32_t origin_of_name(struct record *record, const struct origin *like)
{
    struct origin wanted = {
        .kind = ORIGIN_OF_NAME, .name = like->name, .phase = like->phase, .tag = like->tag};
    uint64_t key = (uint64_t)wanted.name << 32 | (uint64_t)wanted.phase << 16 | wanted.tag;
    uint16_t *slot;
    for (uint32_t attempt = 0;
         *(slot = index_probe(INDEX_OVER(record->origin_slots), key, attempt)); attempt++) {
        const struct origin *origin = origin_at(record, *slot - 1U);
        if (origin->name == wanted.name && origin->phase == wanted.phase &&
            origin->tag == wanted.tag)
            return *slot - 1U;
    }
    uint32_t number = origin_add(record, wanted);
    if (number == NO_ROW) {
        record_note(record, SHORTFALL_ORIGINS_SPILLED);
        return SPILL_ORIGIN;
    }
    *slot = (uint16_t)(number + 1);
    return number;
}

uint32_t account_add(struct record *record, uint32_t origin, uint32_t arena)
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
    origin->settled = account_add(record, INHERITED_ORIGIN, NO_ROW);
    if (origin->settled == NO_ROW)
        return false;
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++) {
        account_at(record, origin->settled)->tallies[kind] = inherited[kind];
        struct observation observation =
            footprint_publish(record, kind, tally_level(&inherited[kind]));
        footprint_observe(record, &observation);
        record->header->inherited_blocks = observation.level.blocks;
        record->header->inherited_bytes = observation.level.bytes;
    }
    if (record->header->inherited_blocks > 0) {
        origin->name = (uint16_t)name_intern_locked(record, TABLE_THREAD_NAMES, INHERITED_NAME);
        origin->phase = (uint16_t)name_intern_locked(record, TABLE_PHASES, INHERITED_NAME);
    }
    return true;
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
    struct observation observation = {
        .level = ledger_agrees(record, totals) ? tally_level(totals) : footprint_level(record),
        .time_ns = time_ns,
        .known_step_bytes = footprint_slack_bytes(record)};
    if (footprint_observe(record, &observation))
        record_notify_threads(record);
    return (struct moment){time_ns, observation.level};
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
