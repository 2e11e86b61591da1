/* The places in the code that calls return to. Each is decoded once, for all threads. */
#pragma once

#include "interpose/platform/linkage.h"
#include "interpose/platform/unwind_rule.h"
#include "interpose/stacks/modules.h"
#include "interpose/stacks/nests.h"
#include "stats/host/number_map.h"

/* It never changes and is never freed, so its own address can serve as its name. */
struct return_point {
    struct rule rule;
    bool permanent; /* its module cannot be unloaded */
    bool own;       /* it is in heaptally */
    bool follows_call;
    uintptr_t address;           /* 0 for the one point that stands for what cannot be code */
    const struct module *module; /* NULL for generated code, which is in no file */
    const struct phase_mark *marks;
    const struct return_point *older; /* at the same address, in a module that was there before */
};

INTERNAL extern struct number_map points_by_address;

/* Gives the outermost mark of the call that returns to `address`, or NULL. It is called for one
 * point at a time, and is NULL without --phase-at. */
INTERNAL extern const struct phase_mark *(*points_find_marks)(const struct module *module,
                                                              uintptr_t address);

/* Call it once, on the first thread, before the program's first allocation returns. */
void points_boot(void);

const struct return_point *point_look_up(uintptr_t return_address);

/* Whether an address in no file has been taken for code before. */
bool point_is_generated(uintptr_t return_address);

/* Never NULL. Only an address not seen before takes a lock. */
static inline const struct return_point *point_at(uintptr_t return_address)
{
    const struct return_point *point =
        (const struct return_point *)map_get(&points_by_address, return_address);
    return likely(point && point->permanent) ? point : point_look_up(return_address);
}
