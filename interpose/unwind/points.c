#include "interpose/unwind/points.h"

#include "stats/host/lock.h"
#include "stats/host/pages.h"

struct number_map points_by_address;

static const struct point in_no_file = {.rule = {.kind = RULE_END}};
static const struct module *own_module;
static struct scratch memory;
/* A forked child finds it free. Whoever held it left nothing half made in view. */
static struct lock *writer;

void points_start(const bool *sandboxed)
{
    own_stack_start();
    /* Later the program may have changed its root or its user, and lost sight of its own file. */
    module_at(modules_start(sandboxed), &memory);
    own_module = module_at((uintptr_t)&memory, &memory);
    writer = pages_map_wiped_on_fork(sizeof *writer);
}

static const struct point *newest_at(uintptr_t address)
{
    return (const struct point *)map_get(&points_by_address, address);
}

static const struct point *find(uintptr_t address)
{
    const struct point *point = newest_at(address);
    while (point && !module_is_at(point->module, address))
        point = point->older;
    return point;
}

static const struct point *add(uintptr_t address)
{
    const struct module *module = module_at(address, &memory);
    struct point *point = module ? scratch_take(&memory, 1, sizeof *point) : NULL;
    if (!point)
        return &in_no_file;
    *point = (struct point){.rule = rule_decode(module, address),
                            .permanent = module->permanent,
                            .own = module == own_module,
                            .address = address,
                            .module = module,
                            .older = newest_at(address)};
    return map_put(&points_by_address, address, (uintptr_t)point) ? point : &in_no_file;
}

const struct point *point_look_up(uintptr_t return_address)
{
    const struct point *point = find(return_address);
    if (point)
        return point;
    if (!writer || module_is_at(NULL, return_address))
        return &in_no_file;
    lock_take(writer);
    point = find(return_address);
    if (!point)
        point = add(return_address);
    lock_release(writer);
    return point;
}
