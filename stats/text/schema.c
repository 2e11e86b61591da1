#include "stats/text/schema.h"

#define ORDINAL(member) NUMBER(member, 0, INT32_MAX)

static const char *const state_names[] = {"running", "exited", "replaced", "killed", NULL};
static const char *const region_kind_names[] = {"file",   "shared_file", "shared",
                                                "static", "runtime",     NULL};
const char *const pause_call_names[] = {"allocate", "free", NULL};

/* Live figures are balances: read while threads run, one can be a call behind, and below zero. */

// clang-format off
#define ROW struct cost
static const struct field cost_fields[] = {
    AMOUNT(allocations), AMOUNT(allocated_bytes), BALANCE(live_blocks), BALANCE(live_bytes),
    BALANCE(at_peak_bytes), {0},
};
#undef ROW

#define ROW struct totals
#define METRIC_FIELD(name, key, word, range, ...) [METRIC_##name] = range(key),
static const struct field metric_fields[METRICS] = {METRIC_LIST(METRIC_FIELD, SKIP_METRIC)};
static const struct field totals_fields[] = {
    {"", FIELD_METRICS, .members = metric_fields}, BALANCE(peak_blocks), TIME(peak_time_ns),
    AMOUNT(inherited_blocks), AMOUNT(inherited_bytes), AMOUNT(rounding_bytes),
    BALANCE(live_rounding_bytes), {0},
};
#undef ROW

#define ROW struct size_group
static const struct field size_group_fields[] = {
    AMOUNT(allocations), AMOUNT(allocated_bytes), BALANCE(live_blocks), BALANCE(live_bytes),
    AMOUNT(peak_bytes), {0},
};
#undef ROW

#define ROW struct size_bucket
static const struct field size_bucket_fields[] = {
    BOUND(max_bytes), AMOUNT(allocations), {0},
};
#undef ROW

#define ROW struct arena_row
static const struct field arena_fields[] = {
    TEXT(name), AMOUNT(threads), FLAT(cost, cost_fields), AMOUNT(frees), AMOUNT(escaped_blocks),
    AMOUNT(failed), AMOUNT(rounding_bytes), OBJECT(small, size_group_fields),
    OBJECT(large, size_group_fields), ROWS(sizes, size_bucket_fields), {0},
};
#undef ROW

#define ROW struct phase_row
static const struct field phase_fields[] = {
    TEXT(name), FLAT(cost, cost_fields), AMOUNT(entries), AMOUNT(peak_bytes), AMOUNT(rise_bytes),
    {0},
};
#undef ROW

#define ROW struct tag_row
static const struct field tag_fields[] = {
    TEXT(name), FLAT(cost, cost_fields), {0},
};
#undef ROW

#define ROW struct cell_row
static const struct field cell_fields[] = {
    TEXT(phase), TEXT(name), FLAT(cost, cost_fields), {0},
};
#undef ROW

#define ROW struct traffic_row
static const struct field traffic_fields[] = {
    TEXT(allocated_by), TEXT(freed_by), AMOUNT(blocks), AMOUNT(bytes), {0},
};
#undef ROW

#define ROW struct timeline_point
static const struct field point_fields[] = {
    TIME(time_ns), BALANCE(live_bytes), BALANCE(peak_bytes), AMOUNT(rss_bytes),
    AMOUNT(mapped_bytes), AMOUNT(mapped_peak_bytes), {0},
};
#undef ROW

#define ROW struct span_row
static const struct field span_fields[] = {
    TEXT(phase), ORDINAL(depth), TIME(start_ns), TIME(end_ns), BALANCE(start_bytes),
    BALANCE(end_bytes), BALANCE(peak_bytes), AMOUNT(spike_bytes), BALANCE(live_blocks), {0},
};
#undef ROW

#define ROW struct epoch_row
static const struct field epoch_fields[] = {
    ORDINAL(number), TEXT(label), TIME(start_ns), TIME(end_ns), BALANCE(before_bytes),
    BALANCE(after_bytes), BALANCE(peak_bytes), AMOUNT(allocations), AMOUNT(allocated_bytes),
    AMOUNT(frees), AMOUNT(freed_bytes), BALANCE(kept_blocks), BALANCE(kept_bytes), AMOUNT(pause_ns),
    {0},
};
#undef ROW

#define ROW struct task_figures
static const struct field task_figures_fields[] = {
    AMOUNT(allocations), AMOUNT(allocated_bytes), AMOUNT(peak_bytes), BALANCE(net_bytes), {0},
};
#undef ROW

#define ROW struct task_row
static const struct field task_fields[] = {
    TEXT(name), AMOUNT(count), FLAT(figures, task_figures_fields), {0},
};
#undef ROW

#define ROW struct task_cell
static const struct field task_cell_fields[] = {
    TEXT(phase), TEXT(tag), BALANCE(at_peak_bytes), {0},
};
#undef ROW

#define ROW struct costly_task
static const struct field costly_task_fields[] = {
    TEXT(name), TEXT(thread), TIME(start_ns), TIME(end_ns), FLAT(figures, task_figures_fields),
    ROWS(spans, span_fields), ROWS(cells, task_cell_fields), {0},
};
#undef ROW

#define ROW struct limit_event
static const struct field limit_fields[] = {
    TEXT(task), BOUND(limit_bytes), BOUND(request_bytes), BALANCE(live_bytes), TIME(time_ns),
    NUMBER(stack, NO_NODE, INT32_MAX), {0},
};
#undef ROW

#define ROW struct memory
static const struct field memory_fields[] = {
    AMOUNT(mapped_bytes), AMOUNT(rss_bytes), AMOUNT(max_rss_bytes), AMOUNT(file_rss_bytes), {0},
};
#undef ROW

#define ROW struct own_rss
static const struct field own_rss_fields[] = {
    AMOUNT(peak_bytes), AMOUNT(stack_bytes), AMOUNT(static_bytes), AMOUNT(runtime_bytes),
    AMOUNT(shared_bytes), {0},
};
#undef ROW

#define ROW struct mapped
static const struct field mapped_fields[] = {
    AMOUNT(live_bytes), AMOUNT(peak_bytes), TIME(peak_time_ns),
    FIELD(resident_bytes, FIELD_AMOUNT, .least = NOT_READ, .most = MAX_AMOUNT),
    AMOUNT(inherited_bytes), AMOUNT(reserved_bytes), AMOUNT(file_bytes), FLAG(threaded), {0},
};
#undef ROW

#define ROW struct residency
static const struct field residency_fields[] = {
    AMOUNT(rss_bytes), BALANCE(live_bytes), BALANCE(rounding_bytes), BALANCE(untouched_bytes),
    BALANCE(allocator_free_bytes), BALANCE(allocator_metadata_bytes), BALANCE(heaptally_bytes),
    BALANCE(stack_bytes), BALANCE(file_bytes), BALANCE(other_anonymous_bytes),
    BALANCE(unsplit_bytes), {0},
};
#undef ROW

#define ROW struct region_row
static const struct field region_fields[] = {
    CHOICE(kind, region_kind_names), TEXT(name), AMOUNT(bytes), {0},
};
#undef ROW

#define ROW struct residency_detail
static const struct field residency_detail_fields[] = {
    FLAG(from_outside), TIME(time_ns), ROWS(regions, region_fields), {0},
};
#undef ROW

#define ROW struct pinning
static const struct field pinning_fields[] = {
    AMOUNT(pinned_bytes), FLAG(incomplete), {0},
};
#undef ROW

#define ROW struct duration_bucket
static const struct field duration_fields[] = {
    BOUND(max_ns), AMOUNT(samples), {0},
};
#undef ROW

#define ROW struct pause_row
static const struct field pause_fields[] = {
    CHOICE(call, pause_call_names), BOUND(max_bytes), AMOUNT(samples), TIME(median_ns), TIME(p99_ns),
    TIME(worst_ns), AMOUNT(estimated_total_ns), ROWS(histogram, duration_fields), {0},
};
#undef ROW

#define ROW struct lifetime_bucket
static const struct field lifetime_fields[] = {
    BOUND(max_ns), AMOUNT(freed_blocks), AMOUNT(freed_bytes), BALANCE(live_blocks),
    BALANCE(live_bytes), {0},
};
#undef ROW

#define ROW struct root_row
static const struct field root_fields[] = {
    TEXT(kind), AMOUNT(scanned_bytes), AMOUNT(marked_blocks), {0},
};
#undef ROW

#define ROW struct indirect_row
static const struct field indirect_fields[] = {
    NUMBER(node, NO_NODE, INT32_MAX), NUMBER(lost_node, NO_NODE, INT32_MAX),
    NUMBER(chain, NO_CHAIN, INT32_MAX), AMOUNT(blocks), AMOUNT(bytes), {0},
};
#undef ROW

#define ROW struct chain_row
static const struct field chain_fields[] = {
    NUMBER(node, NO_NODE, INT32_MAX), NUMBER(rest, NO_CHAIN, INT32_MAX), {0},
};
#undef ROW

#define ROW struct entry_row
static const struct field entry_fields[] = {
    NUMBER(node, NO_NODE, INT32_MAX), CHOICE(function, entry_point_names), {0},
};
#undef ROW

#define ROW struct suppression_row
static const struct field suppression_fields[] = {
    TEXT(pattern), AMOUNT(blocks), AMOUNT(bytes), {0},
};
#undef ROW

#define ROW struct leaks
static const struct field leaks_fields[] = {
    FLAG(incomplete), AMOUNT(lost_blocks), AMOUNT(lost_bytes), AMOUNT(indirect_blocks),
    AMOUNT(indirect_bytes), AMOUNT(suppressed_blocks), AMOUNT(suppressed_bytes),
    AMOUNT(unsuppressed_blocks), AMOUNT(unsuppressed_bytes),
    AMOUNT(reachable_blocks), AMOUNT(reachable_bytes), AMOUNT(scanned_bytes), TIME(stop_ns),
    TIME(scan_ns), ROWS(roots, root_fields), ROWS(suppressions, suppression_fields),
    ROWS(indirect, indirect_fields), ROWS(cycles, indirect_fields), ROWS(chains, chain_fields),
    ROWS(entry_points, entry_fields), TEXTS(unloaded_modules), {0},
};
#undef ROW

#define ROW struct merged
static const struct field merged_fields[] = {
    AMOUNT(profiles), AMOUNT(processes), AMOUNT(runs), AMOUNT(killed), AMOUNT(met_limit),
    AMOUNT(warned), {0},
};
#undef ROW

#define ROW struct attachment
static const struct field attachment_fields[] = {
    TIME(age_ns), AMOUNT(rss_bytes), AMOUNT(anonymous_bytes), {0},
};
#undef ROW

#define ROW struct process
const struct field process_fields[] = {
    ORDINAL(pid), ORDINAL(ppid), NUMBER(start_unix_ns, 0, INT64_MAX - MAX_AMOUNT), ORDINAL(image),
    ORDINAL(run_pid), ORDINAL(run_id), FLAG(forked), FLAG(dropped_preload), TEXT(program),
    TEXTS(command),
    TEXT(title), TEXT(replaced_by), TEXT(host), NUMBER(rank, NO_RANK, INT32_MAX), TEXT(allocator),

    CHOICE(state, state_names), NUMBER(exit_status, STATUS_UNKNOWN, INT32_MAX), ORDINAL(signal),
    ORDINAL(snapshot), TEXT(label), TIME(duration_ns), FLAG(end_unseen), TEXT(current_phase),
    SECTION(merged, merged_fields), SECTION(attachment, attachment_fields),

    FIELD(totals, FIELD_OBJECT, .members = totals_fields, .required = true),
    OBJECT(small, size_group_fields), OBJECT(large, size_group_fields),
    OBJECT(memory, memory_fields), SECTION(own_rss, own_rss_fields), SECTION(mapped, mapped_fields),
    ROWS(sizes, size_bucket_fields), ROWS(arenas, arena_fields),
    ROWS(phases, phase_fields), ROWS(tags, tag_fields), ROWS(phase_arenas, cell_fields),
    ROWS(phase_tags, cell_fields), ROWS(traffic, traffic_fields), ROWS(timeline, point_fields),
    ROWS(spans, span_fields), AMOUNT(dropped_spans), ROWS(epochs, epoch_fields),
    ROWS(tasks, task_fields), ROWS(costliest_tasks, costly_task_fields),
    SECTION(limit, limit_fields), ROWS(lifetimes, lifetime_fields), ROWS(pauses, pause_fields),
    SECTION(residency, residency_fields), SECTION(residency_detail, residency_detail_fields),
    SECTION(pinning, pinning_fields), SECTION(leaks, leaks_fields), TEXTS(warnings), {0},
};
#undef ROW
// clang-format on
