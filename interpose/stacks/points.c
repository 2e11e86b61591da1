#include "interpose/stacks/points.h"

#include "interpose/stacks/debug_frame.h"
#include "interpose/stacks/readable.h"
#include "stats/host/lock.h"
#include "stats/host/shared.h"
#include "stats/record/site_rows.h"

#include <string.h>

/* A compiler that never rests must leave room in the record for the program's other frames. */
enum { MOST_GENERATED_POINTS = 1 << 18 };

struct number_map points_by_address;
const struct phase_mark *(*points_find_marks)(const struct module *module, uintptr_t address);

static const struct return_point nowhere = {.rule = {.kind = RULE_END}};
static const struct module *own_module;
static struct scratch memory;
static size_t generated_points;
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

static bool read_generated_code(uintptr_t address, struct nearby_code *code)
{
    if (shared_read(&generated_points) == MOST_GENERATED_POINTS || address < PAGE_BYTES ||
        address >= LOCATION_OFFSET_LIMIT)
        return false;
    uintptr_t start = address - sizeof code->before;
    if (copy_if_readable(code, start, sizeof *code))
        return true;
    /* It may lie at either end of its mapping. */
    uintptr_t first = higher(start, page_of(address - 1));
    uintptr_t end = lower(start + sizeof *code, round_up(address, PAGE_BYTES));
    *code = (struct nearby_code){0};
    return copy_if_readable((char *)code + (first - start), first, end - first);
}

static bool read_code_of(const struct module *module, uintptr_t address, struct nearby_code *code)
{
    struct range segment = segment_around(&module->segments, address - sizeof address, PF_R | PF_X);
    uintptr_t start = address - sizeof code->before;
    if (segment.end)
        memcpy(code, (const void *)start, lower(sizeof *code, segment.end - start));
    return segment.end != 0;
}

/* A guess may come upon any number of pointers to variables. */
static bool is_data_of(const struct module *module, uintptr_t address)
{
    return segment_around(&module->segments, address, PF_W).end &&
           !segment_around(&module->segments, address - sizeof address, PF_X).end;
}

static struct rule rule_without_table(const struct nearby_code *code)
{
    struct rule rule;
    return rule_read_from_code(code, &rule) ? rule
                                            : (struct rule){.kind = RULE_GUESS, .base_is_bp = true};
}

static void describe_in_module(struct return_point *point)
{
    const struct module *module = point->module;
    struct nearby_code code = {0};
    bool is_code = read_code_of(module, point->address, &code);
    point->follows_call = code_follows_call(&code);
    point->permanent = module->permanent;
    point->own = module == own_module;
    if (points_find_marks && !point->own)
        point->marks = points_find_marks(module, point->address);
    if (rule_decode(&module->segments, module->unwind_table, point->address, &memory, &point->rule))
        return;
    /* The loader's entry, where the stacks of constructors end, has no table. */
    if (!is_code || module_is_loader(module) ||
        debug_frame_rule(module, point->address, &memory, &point->rule))
        return;
    /* A coroutine's start is an address that no call left. */
    if (point->follows_call)
        point->rule = rule_without_table(&code);
}

/* `generated` is the code there, if it is in no file. */
static const struct return_point *add(uintptr_t address, const struct nearby_code *generated)
{
    const struct module *module = generated ? NULL : module_at(address, &memory);
    bool may_be_code = generated || (module && !is_data_of(module, address));
    struct return_point *point = may_be_code ? scratch_take(&memory, 1, sizeof *point) : NULL;
    if (!point)
        return &nowhere;
    *point = (struct return_point){
        .rule.kind = RULE_END, .address = address, .module = module, .older = newest_at(address)};
    if (module) {
        describe_in_module(point);
    } else {
        point->rule = rule_without_table(generated);
        point->follows_call = code_follows_call(generated);
        shared_write(&generated_points, lower(generated_points + 1, MOST_GENERATED_POINTS));
    }
    return map_put(&points_by_address, address, (uintptr_t)point) ? point : &nowhere;
}

bool point_is_generated(uintptr_t return_address)
{
    const struct return_point *point = return_address ? newest_at(return_address) : NULL;
    return point && !point->module;
}

const struct return_point *point_look_up(uintptr_t return_address)
{
    const struct return_point *point = find(return_address);
    if (point)
        return point;
    struct nearby_code code;
    bool is_generated = module_is_at(NULL, return_address);
    if (is_generated && !read_generated_code(return_address, &code))
        return &nowhere;
    lock_take(&writer);
    point = find(return_address);
    if (!point)
        point = add(return_address, is_generated ? &code : NULL);
    lock_release(&writer);
    return point;
}
