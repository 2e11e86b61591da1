/* An arena's origins and accounts. Callers hold the record's lock. */
#pragma once

#include "stats/count/arena.h"

/* The origin for the arena's new blocks. Never fails: full tables give a coarser origin. */
uint32_t arena_origin_for(struct arena *arena, struct birthplace place);

/* The arena's account with an origin. NULL without memory. */
struct account *arena_account_for(struct arena *arena, uint32_t origin);

void arena_release_accounts(struct arena *arena);
