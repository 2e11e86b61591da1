#include "interpose/attach/gate.h"

#include "interpose/heap/thread.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/thread_stacks.h"
#include "stats/host/pages.h"
#include "stats/host/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum { CANDIDATES = 3, ROOM_BYTES = 2 * SHIM_STACK_BYTES /* with a guard */ };

KEPT struct gate *gate;
EXPORTED extern struct gate *heaptally_gate ALIAS_OF(gate);
_Thread_local struct pass pass = {.round = -1};
bool has_collector;

bool gate_create(void)
{
    gate = pages_map_unlisted(sizeof *gate, PAGE_BYTES);
    if (gate)
        SYS(madvise, gate, sizeof *gate, MADV_WIPEONFORK);
    return gate != NULL;
}

void gate_open(void)
{
    KEPT static int64_t rounds;
    gate->state.has_tables = true;
    shared_write(&gate->state.round, ++rounds);
}

/* The kernel has done so already, unless it is too old to. */
void gate_close_in_child(void)
{
    if (gate->state.has_tables || gate->visitor_count)
        pages_clear(gate, round_up(sizeof *gate, PAGE_BYTES));
}

static bool has_ended(pid_t id)
{
    return SYS(tgkill, SYS(getpid), id, 0) == -ESRCH;
}

/* The thread may end, and its storage go, at any moment. So the kernel does the reading. */
static bool is_outside(const struct visitor *visitor)
{
    const int *depth = shared_read(&visitor->depth);
    long result = depth ? SYS(futex, depth, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, depth, 0) : 0;
    return result == 0 || result == -EFAULT || has_ended(visitor->id);
}

static int64_t visitors_in_use(void)
{
    return smaller(shared_read(&gate->visitor_count), MOST_VISITORS);
}

bool gate_is_deserted(void)
{
    if (shared_read(&gate->newcomers))
        return false;
    for (int64_t i = 0; i < visitors_in_use(); i++)
        if (!is_outside(&gate->visitors[i]))
            return false;
    return true;
}

static struct visitor *place_for(pid_t id)
{
    for (int tries = 0; tries < CANDIDATES && visitors_in_use() > 0; tries++) {
        struct visitor *old =
            &gate->visitors[shared_add(&gate->next_candidate, 1) % visitors_in_use()];
        pid_t old_id = shared_read(&old->id);
        if (old_id && has_ended(old_id) &&
            __atomic_compare_exchange_n(&old->id, &old_id, id, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return old;
    }
    int64_t count = shared_add(&gate->visitor_count, 1);
    if (count > MOST_VISITORS)
        return NULL;
    shared_write(&gate->visitors[count - 1].id, id);
    return &gate->visitors[count - 1];
}

static bool become_visitor(void)
{
    pid_t id = (pid_t)SYS(gettid);
    if (id < 0 || is_vfork_child())
        return false;
    if (pass.visitor && pass.visitor->id == id)
        return true;
    struct visitor *visitor = place_for(id);
    if (visitor)
        shared_write(&visitor->depth, &pass.depth);
    else
        record_note(own_record, SHORTFALL_UNCOUNTED_CALLS);
    pass.visitor = visitor;
    return visitor != NULL;
}

COLD bool gate_renew_pass(void)
{
    if (pass.is_being_renewed)
        return false;
    pass.is_being_renewed = true;
    __atomic_add_fetch(&gate->newcomers, 1, __ATOMIC_SEQ_CST);
    int64_t round = __atomic_load_n(&gate->state.round, __ATOMIC_SEQ_CST);
    bool is_renewed = round && become_visitor();
    if (is_renewed) {
        afresh_in_thread((struct range){(uintptr_t)&pass, (uintptr_t)(&pass + 1)});
        /* With signals blocked, it could wait for a lock whose holder has been stopped. */
        struct range stack = has_collector ? thread_own_stack() : (struct range){0};
        self.roomy_stack = (struct range){lower(stack.start + ROOM_BYTES, stack.end), stack.end};
        shared_write(&pass.round, round);
    }
    shared_add(&gate->newcomers, -1);
    pass.is_being_renewed = false;
    return is_renewed;
}
