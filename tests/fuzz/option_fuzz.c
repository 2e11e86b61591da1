/* The input is the value of every option and variable. */
#include "report/analysis/chosen_moment.h"
#include "report/analysis/site_options.h"
#include "report/check/tolerance.h"
#include "report/input/interval.h"
#include "stats/settings/lsan_options.h"
#include "stats/settings/quantity.h"
#include "stats/settings/settings.h"
#include "stats/text/schema.h"
#include "tests/fuzz/fuzz.h"

static void set_each(const struct option_row *table, const char *text, void *target)
{
    for (; table->name; table++) {
        char problem[PROBLEM_BYTES];
        if (!option_set(table, table->name, text, target, problem))
            assert_no_controls(problem);
    }
}

static void read_tolerance(const char *text)
{
    struct tolerances tolerances = tolerances_default();
    const struct range recorded = {0, MAX_AMOUNT};
    if (tolerances_set(&tolerances, text, NULL))
        FOR_EACH_METRIC (metric, check)
            g_assert_cmpint(
                bounds_of(&tolerances, &(struct scope){.processes = 9}, metric, recorded).limit, >=,
                recorded.high);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_of(data, size);
    int64_t value = 0;
    g_assert_true(size_parse(text, &value) || value >= 0);
    g_assert_true(count_parse(text, &value) || value >= 0);
    g_assert_true(!interval_parse(text, &value, NULL) || value > 0);
    struct moment_request moment;
    g_assert_true(!moment_parse(text, &moment, NULL) || moment.number >= 0);
    read_tolerance(text);
    lsan_options_parse(&(struct lsan_options){0}, text);
    set_each(measuring_options, text, &(struct settings){0});
    set_each(site_option_rows, text, &(struct site_options){0});
    return 0;
}
