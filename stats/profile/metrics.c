#include "stats/profile/metrics.h"

#include <string.h>

#define OF_PROCESS(member) .offset = offsetof(struct process, member)
/* NOLINTBEGIN(bugprone-macro-parentheses): they are member names */
#define OF_SECTION(section, member) \
    OF_PROCESS(section.member), .measured_offset = offsetof(struct process, section.measured)
/* NOLINTEND(bugprone-macro-parentheses) */
#define OF_CHOSEN(member)                   \
    OF_PROCESS(sites.chosen.moment.member), \
        .measured_offset = offsetof(struct process, sites.chosen.measured)
#define OF_SITE(member) offsetof(struct site_row, member)
#define OTHER_ROW(name, key, word, ...) [METRIC_##name] = {#key, word, __VA_ARGS__},
#define TOTAL_ROW(name, key, word, range, ...) \
    OTHER_ROW(name, key, word, OF_PROCESS(totals.key), __VA_ARGS__)

const struct metric_row metric_rows[METRICS] = {METRIC_LIST(TOTAL_ROW, OTHER_ROW)};

/* Orders by place, then by row. It is below METRICS for a metric that is left out. */
static int rank_of(enum metric metric, size_t place_offset)
{
    return *(const int *)((const char *)&metric_rows[metric].place + place_offset) * METRICS +
           (int)metric;
}

enum metric metric_after(enum metric previous, size_t place_offset)
{
    int least = previous == METRICS ? METRICS : rank_of(previous, place_offset) + 1;
    enum metric next = METRICS;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        int rank = rank_of(metric, place_offset);
        if (rank >= least && (next == METRICS || rank < rank_of(next, place_offset)))
            next = metric;
    }
    return next;
}

int64_t process_metric(const struct process *process, enum metric metric)
{
    return figure_at(process, metric_rows[metric].offset);
}

/* A child may have freed some of what it inherited before its peak. */
static int64_t inherited_at_peak(const struct process *process)
{
    int64_t at_fork = process->totals.inherited_bytes;
    if (at_fork == 0)
        return 0;
    FOR_EACH (phase, process->phases)
        if (phase->name && strcmp(phase->name, INHERITED_NAME) == 0)
            return smaller(phase->cost.at_peak_bytes, at_fork);
    return at_fork;
}

static int64_t inherited_at_mapped_peak(const struct process *process)
{
    int64_t at_fork = process->mapped.inherited_bytes;
    if (at_fork == 0)
        return 0;
    FOR_EACH (row, process->sites.mapped_rows)
        if (row->node == NO_NODE && row->phase == NO_PHASE)
            return smaller(row->cost.at_peak_bytes, at_fork);
    return at_fork;
}

int64_t own_metric(const struct process *process, enum metric metric)
{
    if (metric == METRIC_PEAK)
        return larger(process->totals.peak_bytes - inherited_at_peak(process), 0);
    if (metric == METRIC_MAPPED_PEAK)
        return larger(process->mapped.peak_bytes - inherited_at_mapped_peak(process), 0);
    return process_metric(process, metric) -
           (metric == METRIC_LOST ? process->leaks.suppressed_bytes : 0);
}

bool process_has_metric(const struct process *process, enum metric metric)
{
    size_t offset = metric_rows[metric].measured_offset;
    return !offset || *((const bool *)process + offset);
}

int64_t cost_metric(const struct cost *cost, enum metric metric)
{
    return figure_at(&(struct site_row){.cost = *cost}, metric_rows[metric].site.offset);
}

int64_t metric_merge(enum metric metric, int64_t a, int64_t b)
{
    return metric_rows[metric].merge == MERGE_HIGHEST ? larger(a, b) : a + b;
}

struct cost cost_of_metrics(const int64_t values[COST_METRICS])
{
    return (struct cost){.allocations = values[METRIC_ALLOCATIONS],
                         .allocated_bytes = values[METRIC_ALLOCATED],
                         .live_bytes = values[METRIC_LIVE],
                         .at_peak_bytes = values[METRIC_PEAK]};
}
