#include "interpose/lineage/children.h"

#include "interpose/lineage/lineage.h"
#include "interpose/platform/fork.h"
#include "stats/host/procfs.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"

/* Earlier ones have long since started. A fork copies these, so each names its parent. */
static struct child {
    pid_t parent;
    pid_t pid;
} latest_children[256];
static size_t child_count;

static pid_t parent_of_unnamed;

static void leave_note_if_starting(pid_t pid)
{
    struct process_id id;
    pid_t parent;
    if (process_identify(pid, &id, &parent) == 0 && parent == own_pid && !lineage_has_record(&id) &&
        process_is_alive(&id))
        lineage_leave_note(&id, false, NO_IMAGE);
}

void children_leave_notes(void)
{
    if (shared_read(&parent_of_unnamed) == own_pid)
        procfs_visit_children(leave_note_if_starting);
    for (size_t i = 0; i < shared_read(&child_count) && i < COUNT_OF(latest_children); i++) {
        struct child child = latest_children[i];
        if (child.parent == own_pid && pid_may_exist(child.pid))
            leave_note_if_starting(child.pid);
    }
}

bool children_were_started(void)
{
    return shared_read(&parent_of_unnamed) != 0 || shared_read(&child_count) > 0;
}

void children_add(pid_t pid)
{
    size_t slot = shared_add(&child_count, 1) - 1;
    latest_children[slot % COUNT_OF(latest_children)] = (struct child){own_pid, pid};
}

void children_expect_unnamed(void)
{
    shared_write(&parent_of_unnamed, own_pid ? own_pid : (pid_t)SYS(getpid));
}
