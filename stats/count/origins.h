/* Finding an arena's accounts. Only a new one takes the record's lock. */
#pragma once

#include "stats/count/arena.h"

struct account *arena_open_account(struct arena *arena, struct birth_site site, bool was_walked);
struct account *arena_open_account_with(struct arena *arena, uint32_t origin);

/* The account for a new block of this site, good until the arena's epoch changes. Full tables give
 * a coarser origin. NULL without memory. `was_walked`: the block has exactly the site's stack. */
static inline struct account *arena_account_for(struct arena *arena, struct birth_site site,
                                                bool was_walked)
{
    uint64_t known = map_get(&arena->accounts, birth_key(site, arena->place));
    return likely(known) ? (struct account *)known : arena_open_account(arena, site, was_walked);
}

/* False unless the origin is the thread's that has this tag. */
static inline bool own_account(uintptr_t entry, uintptr_t tag, struct account **account)
{
    *account = (struct account *)(entry - tag);
    return ((entry - tag) & OWNER_TAG_BITS) == 0;
}

/* The account for the free of a block, good for that call. NULL without memory. */
static inline struct account *arena_account_with(struct arena *arena, uint32_t origin)
{
    struct account *account;
    if (own_account(owners_entry(arena->record, origin), owner_tag(arena->row), &account))
        return account;
    account = (struct account *)map_get(&arena->accounts, origin + 1);
    /* The holder comes last, since a sweep may give the account to another thread meanwhile. */
    return likely(account && shared_read(&account->origin) == origin && arena_holds(arena, account))
               ? account
               : arena_open_account_with(arena, origin);
}

/* The rest need the record's lock. */

/* New blocks get new origins from here on. */
void arena_enter_epoch(struct arena *arena, int64_t epoch);

/* Gives the arena's origins its present name. Any thread may call this. */
void arena_rename_origins(struct arena *arena);

/* For an arena whose thread is gone. */
void arena_settle_accounts(struct arena *arena);
