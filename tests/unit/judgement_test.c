#include "report/check/findings.h"
#include "report/check/same_work.h"
#include "tests/support/test.h"

static struct figures *command_with(enum metric metric, struct range range, int64_t processes)
{
    struct figures *figures = figures_new();
    struct scope *command = figures_scope(figures, SCOPE_COMMAND, "");
    command->of[metric] = range;
    command->processes = processes;
    return figures;
}

static const struct {
    const char *tolerance;
    enum metric metric;
    struct range recorded;
    int64_t processes;
    int64_t limit;
    enum outcome beyond;
} limits[] = {
    {"1%", METRIC_PEAK, {10000000, 10000000}, 1, 10100000, OUTCOME_GREW},
    {"1%", METRIC_PEAK, {100, 100}, 5, 100 + 8192, OUTCOME_GREW},
    {"1%", METRIC_ALLOCATIONS, {100, 100}, 5, 100 + 5 * 32, OUTCOME_GREW},
    {"1%", METRIC_PEAK, {9950000, 10000000}, 1, 10100000, OUTCOME_GREW},
    {"1%", METRIC_PEAK, {9900000, 10000000}, 1, 10100000, OUTCOME_UNCONFIRMED},
    {"1%", METRIC_PEAK, {5000000, 10000000}, 1, 12500000, OUTCOME_UNCONFIRMED},
    {"Peak = 2.5 %", METRIC_PEAK, {10000000, 10000000}, 1, 10250000, OUTCOME_GREW},
    {"peak=5%", METRIC_LIVE, {10000000, 10000000}, 1, 10100000, OUTCOME_GREW},
    {"live=1k", METRIC_LIVE, {10000000, 10000000}, 3, 10001024, OUTCOME_GREW},
    {"allocations=0", METRIC_ALLOCATIONS, {100, 100}, 1, 100, OUTCOME_GREW},
    {"0%", METRIC_ALLOCATED, {100, 100}, 1, 100, OUTCOME_GREW},
};

static enum outcome outcome_of(int row, struct range seen, bool is_final)
{
    enum metric metric = limits[row].metric;
    g_autoptr(Figures) baseline = command_with(metric, limits[row].recorded, 0);
    g_autoptr(Figures) figures = command_with(metric, seen, limits[row].processes);
    struct criteria criteria = {baseline, .tolerances = tolerances_default()};
    ck_assert(tolerances_set(&criteria.tolerances, limits[row].tolerance, NULL));
    g_autoptr(GArray) findings = findings_new(figures, &criteria, is_final, NULL);
    FOR_EACH_FINDING (finding, findings)
        if (finding->metric == metric)
            return finding->outcome;
    return OUTCOMES;
}

TEST_EACH(the_limit_passes_and_one_more_does_not, limits)
{
    int64_t limit = limits[_i].limit;
    struct range beyond = {limit + 1, limit + 1};
    ck_assert_int_eq(outcome_of(_i, (struct range){limit, 9 * limit}, true), OUTCOME_PASSED);
    ck_assert_int_eq(outcome_of(_i, beyond, false), limits[_i].beyond);
    ck_assert_int_eq(outcome_of(_i, beyond, true), OUTCOME_GREW);
}

TEST(an_improvement_is_as_far_below_as_a_regression_is_above)
{
    ck_assert_int_eq(outcome_of(0, (struct range){9900000, 9900000}, true), OUTCOME_PASSED);
    ck_assert_int_eq(outcome_of(0, (struct range){9899999, 9899999}, true), OUTCOME_IMPROVED);
}

static const char *const bad_tolerances[] = {"5",     "-1%",    "1,5%",           "nan%",  "2000%",
                                             "peak=", "rss=1%", "allocations=1k", "5%% x", "="};

TEST_EACH(an_unclear_tolerance_is_refused, bad_tolerances)
{
    struct tolerances tolerances = tolerances_default();
    ck_assert(!tolerances_set(&tolerances, bad_tolerances[_i], NULL));
}

enum { MOST_RUNS = 12 };

static const struct {
    int64_t allocations[MOST_RUNS];
    bool same;
} histories[] = {
    {{9000, 4500}, false},
    {{9000, 5000}, true},
    {{30, 3}, true},
    {{9000, 8000, 8000, 8001, 8000}, false},
    {{9000, 8000, 8700, 8100, 8500}, true},
    {{5000, 5100, 5200, 5300, 5400, 5500, 5600, 5700, 5800, 5900, 6000, 6100}, false},
    {{5000, 5100, 5200, 5300, 5400, 5500, 5600, 5700, 5800, 5900, 6100, 6000}, true},
};

TEST_EACH(other_work_is_told_from_noise, histories)
{
    struct work runs[MOST_RUNS] = {0};
    int count = 0;
    for (; count < MOST_RUNS && histories[_i].allocations[count]; count++)
        runs[count].of[METRIC_ALLOCATIONS] = histories[_i].allocations[count];
    ck_assert_int_eq(is_same_work(runs, count, NULL), histories[_i].same);
}
