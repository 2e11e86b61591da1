#include "stats/count/ledger.h"

#include "stats/record/names.h"

enum { TOTALS_ATTEMPTS = 8 };

uint32_t origin_add(struct record *record, struct origin origin)
{
    uint32_t number = record->lowest_vacant_origin;
    while (number < table_rows(record, TABLE_ORIGINS) &&
           origin_at(record, number)->kind != ORIGIN_VACANT)
        number++;
    record->lowest_vacant_origin = number;
    if (number == table_rows(record, TABLE_ORIGINS) &&
        (number == record->origin_room || !owners_make_room(record, number) ||
         table_append(record, TABLE_ORIGINS) == NO_ROW))
        return NO_ROW;
    if (origin.kind != ORIGIN_OF_THREAD)
        origin.arena = NO_ROW;
    *origin_at(record, number) = origin;
    shared_write(&record->used_origins, record->used_origins + 1);
    return number;
}

static uint64_t name_key(const struct origin *origin)
{
    return (uint64_t)origin->name << BIRTH_KEY_BITS |
           birth_key(origin->site, (struct birthplace){origin->phase, origin->tag});
}

uint32_t origin_of_name(struct record *record, const struct origin *like)
{
    struct origin wanted = {.kind = ORIGIN_OF_NAME,
                            .name = like->name,
                            .phase = like->phase,
                            .tag = like->tag,
                            .site = like->site};
    uint64_t known = map_get(&record->name_origins, name_key(&wanted));
    if (!known && wanted.site.stack && ledger_is_fuller_than(record, 15)) {
        record_note(record, SHORTFALL_SITES_SPILLED);
        wanted.site = (struct birth_site){.size_kind = like->site.size_kind};
        known = map_get(&record->name_origins, name_key(&wanted));
    }
    if (known)
        return (uint32_t)known - 1;
    uint32_t number = origin_add(record, wanted);
    if (number == NO_ROW) {
        record_note(record, SHORTFALL_ORIGINS_SPILLED);
        return SPILL_ORIGIN + like->site.size_kind;
    }
    map_put(&record->name_origins, name_key(&wanted), number + 1);
    return number;
}

struct account *account_add(struct record *record, uint32_t origin, uint32_t arena)
{
    struct account *account = record->vacant_account;
    uint32_t link;
    if (account) {
        record->vacant_account = (struct account *)account->balance.peak_number;
    } else if (!(account = table_append_link(record, TABLE_ACCOUNTS, &link))) {
        return NULL;
    }
    account->balance.peak_number = 0;
    shared_write(&account->origin, origin);
    shared_write(&account->arena, arena);
    return account;
}

static bool add_first_origins(struct record *record, enum origin_kind origin_kind, uint16_t tag)
{
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++) {
        struct origin origin = {
            .kind = (uint8_t)origin_kind, .tag = tag, .site.size_kind = (uint8_t)kind};
        if (origin_add(record, origin) == NO_ROW)
            return false;
    }
    return true;
}

bool ledger_start(struct record *record, const struct tally inherited[SIZE_KINDS])
{
    for (enum table_id table = 0; table < (enum table_id)NAMED_TABLES; table++)
        name_intern_locked(record, table, OTHER_NAME);
    if (name_intern_locked(record, TABLE_TAGS, "") != UNTAGGED ||
        table_rows(record, TABLE_THREAD_NAMES) == 0 || table_rows(record, TABLE_PHASES) == 0 ||
        table_rows(record, TABLE_TASK_NAMES) == 0 ||
        !add_first_origins(record, ORIGIN_INHERITED, UNTAGGED) ||
        !add_first_origins(record, ORIGIN_OF_NAME, OTHER_ROW))
        return false;
    record->origins_until_sweep = LEAST_ORIGINS_BETWEEN_SWEEPS;

    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++) {
        struct origin *origin = origin_at(record, INHERITED_ORIGIN + kind);
        if (inherited[kind].allocations == 0)
            continue;
        if (!(origin->settled = account_add(record, INHERITED_ORIGIN + kind, NO_ROW)))
            return false;
        origin->settled->balance.tally = inherited[kind];
        origin->name = (uint16_t)name_intern_locked(record, TABLE_THREAD_NAMES, INHERITED_NAME);
        origin->phase = (uint16_t)name_intern_locked(record, TABLE_PHASES, INHERITED_NAME);
        struct observation observation =
            footprint_publish(record, kind, tally_level(&inherited[kind]));
        footprint_observe(record, &observation);
        record->header->inherited_blocks = observation.level.blocks;
        record->header->inherited_bytes = observation.level.bytes;
    }
    return true;
}

bool ledger_agrees(const struct record *record, const struct tally *totals)
{
    int64_t unpublished = tally_level(totals).bytes - footprint_level(record).bytes;
    return larger(unpublished, -unpublished) <= footprint_slack_bytes(record);
}

struct tally ledger_totals(const struct record *record)
{
    struct tally totals = {0};
    for (int attempt = 0; attempt < TOTALS_ATTEMPTS; attempt++) {
        totals = (struct tally){0};
        for (uint32_t row = 0; row < table_rows(record, TABLE_ACCOUNTS); row++) {
            const struct account *account = account_at(record, row);
            if (account->origin != NO_ROW)
                tally_add(&totals, balance_tally(&account->balance));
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
        .known_allowance_bytes = footprint_slack_bytes(record)};
    if (footprint_observe(record, &observation))
        record_notify_threads(record);
    return (struct moment){time_ns, observation.level};
}

int64_t ledger_usable_bytes(const struct record *record)
{
    int64_t bytes = record->header->inherited_usable_bytes;
    for (uint32_t row = 0; row < table_rows(record, TABLE_THREAD_NAMES); row++) {
        const struct stored_thread_name *name = table_row(record, TABLE_THREAD_NAMES, row);
        bytes += counts_live_usable_bytes(&name->counts);
    }
    for (uint32_t row = 0; row < table_rows(record, TABLE_ARENAS); row++)
        if (stored_arena_at(record, row)->name != NO_ROW)
            bytes += counts_live_usable_bytes(&stored_arena_at(record, row)->counts);
    return bytes;
}

struct level ledger_kept(const struct record *record, int64_t epoch)
{
    struct tally born = {0};
    for (uint32_t row = 0; row < table_rows(record, TABLE_ACCOUNTS); row++) {
        const struct account *account = account_at(record, row);
        if (account->origin != NO_ROW && origin_at(record, account->origin)->epoch == epoch)
            tally_add(&born, balance_tally(&account->balance));
    }
    return tally_level(&born);
}
