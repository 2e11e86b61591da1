#include "interpose/heap/ages.h"

#include "interpose/heap/blocks.h"
#include "interpose/heap/stamp_table.h"
#include "interpose/platform/environment.h"
#include "stats/read/collect.h"

static void add_live_block(void *process, uintptr_t address, struct stamp stamp)
{
    struct stamp_place place;
    if (stamp.origin >= first_origin && stamp_find((void *)address, &place))
        lifetimes_add_live(process, &(struct sample){.born_ns = *stamp_birth_ns(place.word),
                                                     .weight = {1, (int64_t)stamp.size}});
}

void ages_complete(struct process *process)
{
    if (shim_settings.stacks == STACKS_ALL)
        blocks_visit_all(add_live_block, process);
}
