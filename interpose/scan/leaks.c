#include "interpose/scan/leaks.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/scannable.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/environment.h"
#include "interpose/scan/losses.h"
#include "interpose/scan/roots.h"
#include "interpose/stacks/modules.h"

_Thread_local struct kept_registers exit_point;

static struct stop held;
static bool is_holding;
static bool has_scanned_for_exit;

void leaks_warn(struct process *process, const char *sentence, struct scratch *scratch)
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

static bool is_turned_off(const struct scan *scan)
{
    return !scan->options->detect_leaks ||
           (scan->kind == SCAN_AT_EXIT && !scan->options->leak_check_at_exit);
}

static bool mark_reachable(const struct scan *scan, struct graph *graph, struct leaks *leaks,
                           struct scratch *scratch)
{
    graph->takes_unaligned = scan->options->use_unaligned;
    if (is_turned_off(scan) || (scan->kind == SCAN_AT_EXIT && has_scanned_for_exit))
        return roots_spare_unnoted(graph, leaks, scratch);
    if (!roots_search(graph, &held, scan->caller, scan->options, leaks, scratch))
        return false;
    if (scan->kind != SCAN_FOR_EXIT)
        return true;
    FOR_EACH (block, graph->blocks)
        if (block->fate == UNREACHED && block->counted)
            notes_add(block->start, NOTED_LOST);
    has_scanned_for_exit = true;
    return true;
}

static void list_unloaded(struct process *process, struct scratch *scratch)
{
    struct leaks *leaks = &process->leaks;
    if (!LIST_RESERVE(leaks->unloaded_modules, scratch, process->sites.modules.count))
        return;
    FOR_EACH (module, process->sites.modules)
        if (!module_is_loaded(module->path))
            leaks->unloaded_modules.rows[leaks->unloaded_modules.count++] = module->path;
}

static bool measure(const struct scan *scan, struct process *process, struct scratch *scratch)
{
    struct leaks *leaks = &process->leaks;
    AUTO_RELEASED struct scratch tables = {0};
    struct graph graph;
    int64_t started_ns = clock_now_ns();
    mapping_list mappings;
    struct space *space =
        mappings_read(0, &mappings, &tables) ? space_open(mappings, &tables) : NULL;
    leaks->measured = space && graph_build(&graph, space, !held.complete, &tables) &&
                      mark_reachable(scan, &graph, leaks, scratch) &&
                      losses_credit(&graph, process, scratch);
    if (leaks->measured && leaks->lost_blocks > 0 && graph.missed_shared_pages)
        leaks_warn(
            process,
            "the leak scan could not search all shared memory, so a block that only such memory "
            "points to may count as lost",
            scratch);
    if (leaks->lost_blocks > 0)
        list_unloaded(process, scratch);
    leaks->incomplete = leaks->measured && !held.complete;
    leaks->stop_ns = held.duration_ns;
    leaks->scan_ns = clock_now_ns() - started_ns;
    if (space)
        space_close(space);
    return leaks->measured;
}

static const char *scan_or_excuse(const struct scan *scan, struct process *process,
                                  struct scratch *scratch)
{
    if (!is_holding)
        return "there was no leak scan: the process ended while a signal handler had interrupted a "
               "heap call";
    if (!measure(scan, process, scratch))
        return "there was no leak scan: it needs /proc, two free descriptors and 20 bytes of "
               "memory for each block";
    if (is_turned_off(scan) && !has_scanned_for_exit)
        return "no block counts as lost: LeakSanitizer's options, or __lsan_is_turned_off, have "
               "turned the check off";
    if (!allocator.shows_all_memory)
        return "the leak scan cannot tell this allocator's own memory from the program's, so lost "
               "blocks may count as reachable; --allocator=jemalloc finds them";
    return NULL;
}

bool leaks_begin(const struct scan *scan, bool interrupted)
{
    is_holding = shim_settings.leaks && !interrupted;
    if (is_holding)
        held = stop_others(scan->kind == SCAN_AT_EXIT);
    return is_holding;
}

void leaks_finish(const struct scan *scan, struct process *process, struct scratch *scratch)
{
    const char *excuse =
        shim_settings.leaks && process ? scan_or_excuse(scan, process, scratch) : NULL;
    if (excuse)
        leaks_warn(process, excuse, scratch);
    if (is_holding)
        resume_others();
}
