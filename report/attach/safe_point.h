/* Whether a stopped thread can call dlopen and malloc: it is in the middle of neither. */
#pragma once

#include "report/attach/libraries.h"
#include "report/attach/tracee.h"

/* Returns an array of struct range: where a thread's stack pointer has room below it. */
GArray *safe_stacks_of(const struct target *target);

/* Whether a thread at a safe point has room on its own stack for all our calls. */
bool safe_stack_is_roomy(const GArray *stacks, const struct tracee *tracee);

/* Returns NULL if so, and else what the thread is doing, as in "it is ...". */
const char *safe_point_obstacle(const struct libraries *libraries, const GArray *stacks,
                                const struct tracee *tracee);

/* Whether a collector has stopped the other threads. */
bool collector_is_at_work(const struct tracee *tracee);
