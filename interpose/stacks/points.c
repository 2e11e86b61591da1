#include "interpose/stacks/points.h"

#include "interpose/stacks/readable.h"
#include "stats/host/lock.h"

struct number_map points_by_address;
const struct phase_mark *(*points_find_marks)(const struct module *module, uintptr_t address);

static const struct return_point in_no_file = {.rule = {.kind = RULE_END}};
static const struct module *own_module;
static struct scratch memory;
/* A forked child finds it free. Whoever held it left nothing half made in view. */
WIPED_ON_FORK static struct lock writer;

void points_boot(void)
{
    own_stack_start();
    /* Later the program may have changed its root or its user, and lost sight of its own file. */
    module_at(modules_start(), &memory);
    own_module = module_at((uintptr_t)&memory, &memory);
}

static const struct return_point *newest_at(uintptr_t address)
{
    return (const struct return_point *)map_get(&points_by_address, address);
}

static const struct return_point *find(uintptr_t address)
{
    const struct return_point *point = newest_at(address);
    while (point && !module_is_at(point->module, address))
        point = point->older;
    return point;
}

static const struct return_point *add(uintptr_t address)
{
    const struct module *module = module_at(address, &memory);
    struct return_point *point = module ? scratch_take(&memory, 1, sizeof *point) : NULL;
    if (!point)
        return &in_no_file;
    *point = (struct return_point){
        .rule = rule_decode(&module->segments, module->unwind_table, address, &memory),
        .permanent = module->permanent,
        .own = module == own_module,
        .address = address,
        .module = module,
        .marks =
            points_find_marks && module != own_module ? points_find_marks(module, address) : NULL,
        .older = newest_at(address)};
    return map_put(&points_by_address, address, (uintptr_t)point) ? point : &in_no_file;
}

const struct return_point *point_look_up(uintptr_t return_address)
{
    const struct return_point *point = find(return_address);
    if (point)
        return point;
    if (module_is_at(NULL, return_address))
        return &in_no_file;
    lock_take(&writer);
    point = find(return_address);
    if (!point)
        point = add(return_address);
    lock_release(&writer);
    return point;
}
