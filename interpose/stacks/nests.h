/* Making each nest of phases once, so that nests compare by address. */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/count/phase_nest.h"

/* A function of --phase-at, at one place in the code. */
struct phase_mark {
    const char *name;
    const struct phase_mark *inner; /* one that is inlined in it there, or NULL */
};

/* Some could not be learnt or kept, so their functions are no phases. */
INTERNAL extern bool phase_marks_are_missing;

/* The nest inside a call with these marks, made from `outer`, which may be NULL. Any thread may
 * ask. Only a new nest takes a lock. */
const struct phase_nest *nest_enter(const struct phase_nest *outer, const struct phase_mark *marks);
