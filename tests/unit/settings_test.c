#include "stats/settings/quantity.h"
#include "stats/settings/settings.h"
#include "stats/text/signals.h"
#include "tests/support/test.h"

#include <signal.h>

static const struct {
    const char *text;
    int64_t bytes;
} sizes[] = {
    {"0", 0},
    {"512k", 512 * KIB},
    {"64M", 64 * MIB},
    {"64m", 64 * MIB},
    {"1.5 GiB", 1536 * MIB},
    {"200MB", 200000000},
    {"2Gi", 2 * GIB},
    {" 7 bytes\r", 7},
    {".5K", 512},
    {"1,048,576", MIB},
    {"1_000 kB", 1000000},
    {"1,024.5k", 1049088},
    {"3\xc2\xa0MiB", 3 * MIB},
    {"9223372036854775807", INT64_MAX},
};

TEST_EACH(sizes_read_as_people_type_them, sizes)
{
    int64_t bytes = -1;
    ck_assert_pstr_eq(size_parse(sizes[_i].text, &bytes), NULL);
    ck_assert_int_eq(bytes, sizes[_i].bytes);
}

static const struct {
    const char *text;
    const char *cause;
} bad_sizes[] = {
    {"1,5G", "ambiguous"},
    {"1,500M", "ambiguous"},
    {"1.500", "ambiguous"},
    {"1.024,5k", "ambiguous"},
    {"-1", "negative"},
    {"M", "not a number"},
    {"", "not a number"},
    {"12Q", "unknown unit"},
    {"1e6", "unknown unit"},
    {"0x10", "unknown unit"},
    {"1 000 k", "more than a number"},
    {"9223372036854775808", "too large"},
    {"8388608T", "too large"},
    {"99999999999999999999999999999999999999999T", "too large"},
};

TEST_EACH(a_doubtful_size_is_refused_with_its_cause, bad_sizes)
{
    int64_t bytes;
    const char *cause = size_parse(bad_sizes[_i].text, &bytes);
    ck_assert_ptr_nonnull(cause);
    assert_contains(cause, bad_sizes[_i].cause);
}

static const struct {
    const char *text;
    int signal; /* -1 when it is refused */
} signals[] = {
    {"USR2", SIGUSR2}, {"sigusr2", SIGUSR2}, {"12", SIGUSR2}, {"RTMIN+2", 36},
    {"None", 0},       {"KILL", -1},         {"STOP", -1},    {"SEGV", -1},
    {"9", -1},         {"32", -1},           {"65", -1},      {"0", -1},
    {"USR3", -1},
};

TEST_EACH(only_a_signal_that_can_serve_is_taken, signals)
{
    int signal = -1;
    const struct option_row option = {"signal", .kind = OPTION_SIGNAL};
    char problem[PROBLEM_BYTES];
    bool taken = option_set(&option, "--signal", signals[_i].text, &signal, problem);
    ck_assert_int_eq(signal, signals[_i].signal);
    ck_assert_int_eq(taken, signal != -1);
}

static const char *read_settings(struct settings *settings, const char *const *environment)
{
    static char warnings[1024];
    struct writer out = writer_to_text(warnings, sizeof warnings);
    settings_from_environment(settings, (char *const *)environment, &out);
    return warnings;
}

TEST(variables_override_the_defaults)
{
    struct settings settings;
    ck_assert_str_eq(
        read_settings(&settings,
                      ARGS("HEAPTALLY_ON_LIMIT=Abort", "HEAPTALLY_LIMIT=64M", "HEAPTALLY_LEAKS=yes",
                           "HEAPTALLY_QUIET=0", "HEAPTALLY_OUTPUT=", "HEAPTALLY_PEAKS=exact")),
        "");
    ck_assert_int_eq(settings.on_limit, LIMIT_ABORT);
    ck_assert_int_eq(settings.limit, 64 * MIB);
    ck_assert(settings.leaks && !settings.quiet && !settings.output);
    ck_assert_int_eq(settings.stacks, STACKS_ALL);
    ck_assert_int_eq(settings.peak, PEAK_BOUNDED);
    ck_assert_int_eq(settings.signal, SIGUSR1);
    ck_assert_int_eq(settings.keep_snapshots, 100);
}

TEST(a_bad_variable_keeps_the_default_and_warns_safely)
{
    struct settings settings;
    ck_assert_str_eq(
        read_settings(&settings, ARGS("HEAPTALLY_STACKS=\033[2J", "HEAPTALLY_KEEP_SNAPSHOTS=0")),
        "heaptally: HEAPTALLY_KEEP_SNAPSHOTS: '0' is too small; using the default\n"
        "heaptally: HEAPTALLY_STACKS: '\\x1b[2J' is not one of sampled, all, none; using the "
        "default\n");
    ck_assert_int_eq(settings.stacks, STACKS_SAMPLED);
    ck_assert_int_eq(settings.keep_snapshots, 100);
}
