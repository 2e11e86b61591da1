/* The input is every file in /proc, and then the rules of a system call filter. */
#include "stats/host/filter_rules.h"
#include "stats/host/mappings.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/strings.h"
#include "tests/fuzz/fuzz.h"

long __real_sys_call(long number, long a, long b, long c, long d, long e, long f);
long __wrap_sys_call(long number, long a, long b, long c, long d, long e, long f);

static const uint8_t *input;
static size_t input_bytes;

long __wrap_sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    return number == SYS_openat && starts_with((const char *)b, "/proc/")
               ? file_of(input, input_bytes)
               : __real_sys_call(number, a, b, c, d, e, f);
}

/* A process chooses its names, but the kernel writes the sizes. */
static bool has_impossible_number(void)
{
    enum { MOST_DIGITS = 15 };
    for (size_t i = 0, digits = 0; i < input_bytes; i++)
        if ((digits = g_ascii_isdigit(input[i]) ? digits + 1 : 0) > MOST_DIGITS)
            return true;
    return false;
}

static void read_mappings(void)
{
    AUTO_RELEASED struct scratch scratch = {0};
    mapping_list mappings;
    mappings_read(0, &mappings, &scratch);
    for (size_t i = 1; i < mappings.count; i++)
        g_assert_true(mappings.rows[i - 1].end <= mappings.rows[i].start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = data;
    input_bytes = size;
    if (has_impossible_number())
        return 0;
    read_mappings();
    procfs_read_stat(0, "stat", &(struct procfs_stat){0});
    g_assert_true(procfs_read_rss(0).rss_bytes >= 0);

    g_autofree struct sock_filter *rows = g_memdup2(data, size);
    filter_rules rules = {rows, size / sizeof *rows};
    if (rules_are_valid(rules))
        rules_judge(rules, &(struct seccomp_data){.nr = SYS_openat});
    return 0;
}
