#include "report/top/top.h"
#include "report/cli/command.h"
#include "report/input/find.h"
#include "report/input/interval.h"

#include <unistd.h>

static struct {
    const char *interval;
    int64_t count;
    bool plain;
    bool mapped;
} options;

static const struct option_row option_rows[] = {
    {"interval", 'i', OPTION_TEXT, OPTION(interval), .value_name = "TIME", .initial = "1s",
     .help = "The time between readings, such as 500ms or 5s."},
    {"plain", 0, OPTION_FLAG, OPTION(plain), .help = "Print lines, as on a pipe."},
    {"mapped", 0, OPTION_FLAG, OPTION(mapped),
     .help = "Add mapped memory and its peak to the lines. The screen always has them."},
    {"count", 'n', OPTION_COUNT, OPTION(count), .value_name = "N", .least = 1,
     .help = "Print this many lines, and stop."},
    {0},
};

static bool wants_screen(void)
{
    const char *terminal = g_getenv("TERM");
    return !options.plain && !options.count && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
           terminal && *terminal && strcmp(terminal, "dumb") != 0;
}

static bool show_process(pid_t pid, int64_t interval_us, GError **error)
{
    struct watch watch = {0};
    bool shown =
        record_find(pid, &watch.record, error) && watch_read(&watch, RECORD_WITHOUT_SITES, error) &&
        (wants_screen() ? screen_run(&watch.record, interval_us, error)
                        : plain_follow(&watch, interval_us, options.count, options.mapped, error));
    scratch_release(&watch.scratch);
    return shown;
}

static int run_top(const struct call *call, GError **error)
{
    int64_t interval_us;
    pid_t pid = 0;
    if (!interval_parse(options.interval, &interval_us, error))
        return EXIT_USAGE;
    if (call->count > 0 && !pid_parse(call->arguments[0], &pid))
        return complain(EXIT_USAGE, "'%s' is not a pid; without one, top lists the processes",
                        call->arguments[0]);
    bool shown = pid              ? show_process(pid, interval_us, error)
                 : wants_screen() ? screen_run(NULL, interval_us, error)
                                  : plain_list(options.mapped, error);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command top_command = {
    .name = "top",
    .purpose = "Watch running processes",
    .synopsis = "[OPTIONS] [PID]",
    .description =
        "Shows a process's heap as it changes, and which phases, threads, tags and call sites are "
        "growing. Without a pid it lists your profiled processes. Press ? for the keys.\n\n"
        "On a pipe it prints a line of plain numbers for each interval until the process ends, or "
        "the list once.",
    .example = "heaptally top\n"
               "heaptally top 4242\n"
               "heaptally top --interval=10s 4242 > heap.log",
    .options = {{"Options", option_rows, &options}},
    .most_arguments = 1,
    .run = run_top,
};
