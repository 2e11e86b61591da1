#include "interpose/stacks/nests.h"

#include "stats/host/lock.h"
#include "stats/host/number_map.h"
#include "stats/host/scratch.h"
#include "stats/host/shared.h"

#include <string.h>

bool phase_marks_are_missing;
static struct number_map nests;
static struct scratch memory;
WIPED_ON_FORK static struct lock writer;

static const struct phase_nest *add(const struct phase_nest *outer, const char *name, uint64_t key)
{
    struct phase_nest *nest = scratch_take(&memory, 1, sizeof *nest);
    if (nest) {
        *nest = (struct phase_nest){name, outer, outer ? outer->depth + 1 : 1, false};
        nest->is_passing = nest->depth == MAX_NEST_DEPTH;
        for (const struct phase_nest *around = outer; around; around = around->outer)
            nest->is_passing |= strcmp(around->name, name) == 0;
    }
    if (nest && map_put(&nests, key, (uintptr_t)nest))
        return nest;
    shared_write(&phase_marks_are_missing, true);
    return outer;
}

static const struct phase_nest *inside(const struct phase_nest *outer, const char *name)
{
    if (outer && outer->is_passing)
        outer = outer->outer;
    if (outer && strcmp(outer->name, name) == 0)
        return outer;
    uint64_t key = hash_fold(hash_fold((uintptr_t)outer, 0), (uintptr_t)name) | 1;
    const struct phase_nest *nest = (const struct phase_nest *)map_get(&nests, key);
    if (nest)
        return nest;
    lock_take(&writer);
    nest = (const struct phase_nest *)map_get(&nests, key);
    if (!nest)
        nest = add(outer, name, key);
    lock_release(&writer);
    return nest;
}

const struct phase_nest *nest_enter(const struct phase_nest *outer, const struct phase_mark *marks)
{
    for (; marks; marks = marks->inner)
        outer = inside(outer, marks->name);
    return outer;
}
