/* The gate between a running program and the shim.
 *
 * The program may keep the address of a function of ours for ever, so each must work at any time.
 * While the gate is closed they touch nothing but what is KEPT, and pass the call on. Once no
 * thread is left behind it, all else can be unmapped and reset.
 */
#pragma once

#include "interpose/attach/afresh.h"
#include "interpose/platform/linkage.h"
#include "stats/host/shared.h"
#include "stats/settings/attach_request.h"

#include <sys/types.h>

enum { MOST_VISITORS = 16384 };

/* A forked child finds it zeroed, and so closed. */
struct gate {
    struct gate_state state;
    int64_t newcomers; /* threads that are about to become visitors */
    int64_t visitor_count;
    int64_t next_candidate;
    struct visitor {
        pid_t id;
        const int *depth; /* in its thread's storage */
    } visitors[MOST_VISITORS];
};

/* The part of a thread's storage that outlasts a detach. */
struct pass {
    int64_t round; /* that it holds for */
    int depth;     /* how many of its calls are behind the gate */
    bool is_being_renewed;
    const struct visitor *visitor;
};

INTERNAL extern struct gate *gate;
INTERNAL extern _Thread_local struct pass pass;
INTERNAL extern bool has_collector; /* as in the request */

/* False without memory. */
bool gate_create(void);
void gate_open(void);

/* Some time after it was closed: whether all threads have left. */
bool gate_is_deserted(void);

void gate_close_in_child(void);

bool gate_renew_pass(void);

/* Whether the call is to be counted. If so, gate_leave must follow. */
static inline bool gate_enter(void)
{
    pass.depth++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    int64_t round = shared_read(&gate->state.round);
    if (likely(round == pass.round) || (round && gate_renew_pass()))
        return true;
    pass.depth--;
    return false;
}

static inline void gate_leave(void)
{
    __atomic_store_n(&pass.depth, pass.depth - 1, __ATOMIC_RELEASE);
}
