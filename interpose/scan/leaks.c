#include "interpose/scan/leaks.h"

#include "interpose/heap/allocator.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/environment.h"
#include "interpose/scan/losses.h"
#include "interpose/scan/roots.h"

_Thread_local struct kept_registers exit_point;

static struct stop held;
static bool is_holding;

/* It goes first, since some views show only one. */
static void warn(struct process *process, const char *sentence, struct scratch *scratch)
{
    const char **rows = scratch_take(scratch, process->warnings.count + 1, sizeof *rows);
    if (!rows)
        return;
    rows[0] = sentence;
    for (size_t i = 0; i < process->warnings.count; i++)
        rows[i + 1] = process->warnings.rows[i];
    process->warnings.count++;
    process->warnings.rows = rows;
}

static bool scan(struct process *process, struct scratch *scratch)
{
    struct leaks *leaks = &process->leaks;
    AUTO_RELEASED struct scratch tables = {0};
    struct graph graph;
    int64_t started_ns = clock_now_ns();
    mapping_list mappings;
    struct space *space =
        mappings_read(0, &mappings, &tables) ? space_open(mappings, &tables) : NULL;
    leaks->measured = space && graph_build(&graph, space, !held.complete, &tables) &&
                      roots_search(&graph, &held, &exit_point, leaks, scratch) &&
                      losses_credit(&graph, process, scratch);
    if (leaks->measured && leaks->lost_blocks > 0 && graph.missed_shared_pages)
        warn(process,
             "the leak scan could not search all shared memory, so a block that only such memory "
             "points to may count as lost",
             scratch);
    leaks->incomplete = leaks->measured && !held.complete;
    leaks->stop_ns = held.duration_ns;
    leaks->scan_ns = clock_now_ns() - started_ns;
    if (space)
        space_close(space);
    return leaks->measured;
}

static const char *scan_or_excuse(struct process *process, struct scratch *scratch)
{
    if (!is_holding)
        return "there was no leak scan: the process ended while a signal handler had interrupted a "
               "heap call";
    if (!scan(process, scratch))
        return "there was no leak scan: it needs /proc, two free descriptors and 20 bytes of "
               "memory for each block";
    if (!allocator.shows_all_memory)
        return "the leak scan cannot tell this allocator's own memory from the program's, so lost "
               "blocks may count as reachable; --allocator=jemalloc finds them";
    return NULL;
}

bool leaks_begin(bool interrupted)
{
    is_holding = shim_settings.leaks && !interrupted;
    if (is_holding)
        held = stop_others();
    return is_holding;
}

void leaks_finish(struct process *process, struct scratch *scratch)
{
    const char *excuse = shim_settings.leaks && process ? scan_or_excuse(process, scratch) : NULL;
    if (excuse)
        warn(process, excuse, scratch);
    if (is_holding)
        resume_others();
}
