#include "stats/count/settle.h"

#include "stats/record/row_index.h"

static struct stored_traffic *traffic_between(struct record *record, uint32_t allocated_by,
                                              uint32_t freed_by)
{
    uint64_t key = (uint64_t)allocated_by << 32 | freed_by;
    uint16_t *slot;
    for (uint32_t attempt = 0;
         *(slot = index_probe(INDEX_OVER(record->traffic_slots), key, attempt)); attempt++) {
        struct stored_traffic *traffic = table_row(record, TABLE_TRAFFIC, *slot - 1U);
        if (traffic->allocated_by == allocated_by && traffic->freed_by == freed_by)
            return traffic;
    }
    /* The last row is kept for the pair of "other" with itself. */
    bool is_spill = allocated_by == OTHER_ROW && freed_by == OTHER_ROW;
    if (!is_spill && table_rows(record, TABLE_TRAFFIC) >= MAX_TRAFFIC - 1)
        return NULL;
    uint32_t row = table_append(record, TABLE_TRAFFIC);
    if (row == NO_ROW)
        return NULL;
    *slot = (uint16_t)(row + 1);
    struct stored_traffic *traffic = table_row(record, TABLE_TRAFFIC, row);
    *traffic = (struct stored_traffic){.allocated_by = allocated_by, .freed_by = freed_by};
    return traffic;
}

static void add_traffic(struct record *record, const struct account *account, uint32_t freed_by)
{
    struct stored_traffic *traffic =
        traffic_between(record, origin_at(record, account->origin)->name, freed_by);
    if (!traffic) {
        record_note(record, SHORTFALL_TRAFFIC_SPILLED);
        traffic = traffic_between(record, OTHER_ROW, OTHER_ROW);
    }
    if (traffic) {
        traffic->blocks += account->balance.tally.frees;
        traffic->bytes += account->balance.tally.freed_bytes;
    }
}

static void take_from_thread(struct record *record, struct account *account)
{
    if (account->temporaries == FOREIGN_ACCOUNT) {
        account->temporaries = 0;
        if (origin_at(record, account->origin)->kind != ORIGIN_INHERITED)
            add_traffic(record, account, stored_arena_at(record, account->arena)->name);
    } else if (origin_at(record, account->origin)->arena == account->arena) {
        owners_set(record, account->origin, 0);
        origin_at(record, account->origin)->arena = NO_ROW;
    }
    shared_write(&account->arena, NO_ROW);
}

static void settle_into(struct record *record, struct account *account, uint32_t origin_number)
{
    if (account->arena != NO_ROW)
        take_from_thread(record, account);
    struct origin *origin = origin_at(record, origin_number);
    if (!origin->settled) {
        shared_write(&account->origin, origin_number);
        origin->settled = account;
        return;
    }
    balance_merge(&origin->settled->balance, account->balance,
                  shared_read(&record->header->peak_number));
    origin->settled->temporaries += account->temporaries;
    shared_write(&account->origin, NO_ROW);
    account->balance = (struct balance){.peak_number = (int64_t)record->vacant_account};
    account->temporaries = 0;
    record->vacant_account = account;
}

void account_settle(struct record *record, struct account *account)
{
    settle_into(record, account, account->origin);
}

static bool gets_no_new_blocks(const struct record *record, const struct origin *origin)
{
    return origin->kind == ORIGIN_OF_THREAD &&
           (origin->arena == NO_ROW ||
            stored_arena_at(record, origin->arena)->writer->epoch > origin->epoch);
}

static bool is_drained(const struct record *record, const struct origin *origin)
{
    return gets_no_new_blocks(record, origin) && origin->swept_blocks == 0;
}

/* A thread's last touch of an account is to count a free, so at zero all are done with it. */
static void count_live_blocks(struct record *record)
{
    for (uint32_t number = 0; number < table_rows(record, TABLE_ORIGINS); number++)
        origin_at(record, number)->swept_blocks = 0;
    for (uint32_t row = 0; row < table_rows(record, TABLE_ACCOUNTS); row++) {
        const struct account *account = account_at(record, row);
        struct origin *origin =
            account->origin == NO_ROW ? NULL : origin_at(record, account->origin);
        if (origin && gets_no_new_blocks(record, origin))
            origin->swept_blocks +=
                account->balance.tally.allocations - shared_read(&account->balance.tally.frees);
    }
}

void origins_sweep(struct record *record)
{
    count_live_blocks(record);
    for (uint32_t row = 0; row < table_rows(record, TABLE_ACCOUNTS); row++) {
        struct account *account = account_at(record, row);
        if (account->origin != NO_ROW && is_drained(record, origin_at(record, account->origin)))
            settle_into(record, account,
                        origin_of_name(record, origin_at(record, account->origin)));
    }
    for (uint32_t number = table_rows(record, TABLE_ORIGINS); number-- > 0;) {
        struct origin *origin = origin_at(record, number);
        if (is_drained(record, origin)) {
            if (origin->long_lived_bytes || origin->at_peak_bytes) {
                struct origin *heir = origin_at(record, origin_of_name(record, origin));
                threads_add(&heir->long_lived_bytes, origin->long_lived_bytes);
                heir->at_peak_bytes += origin->at_peak_bytes;
            }
            *origin = (struct origin){.kind = ORIGIN_VACANT};
            shared_write(&record->used_origins, record->used_origins - 1);
            record->lowest_vacant_origin = (uint32_t)smaller(record->lowest_vacant_origin, number);
        }
    }
}

void thread_counts_add(struct thread_counts *sum, const struct thread_counts *part)
{
    for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        sum->allocations[size_class] += part->allocations[size_class];
        sum->frees[size_class] += part->frees[size_class];
    }
    sum->extra_allocated_bytes += part->extra_allocated_bytes;
    sum->extra_freed_bytes += part->extra_freed_bytes;
    sum->failed += part->failed;
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++)
        sum->peak_bytes[kind] = larger(sum->peak_bytes[kind], part->peak_bytes[kind]);
    for (size_t age = 0; age < LIFETIME_BUCKETS; age++) {
        sum->freed_by_age[age].blocks += part->freed_by_age[age].blocks;
        sum->freed_by_age[age].bytes += part->freed_by_age[age].bytes;
    }
}

void stored_arena_add_to_name(const struct record *record, const struct stored_arena *arena)
{
    struct stored_thread_name *name = table_row(record, TABLE_THREAD_NAMES, arena->name);
    name->ended_threads++;
    thread_counts_add(&name->counts, &arena->counts);
}
