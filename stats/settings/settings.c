#include "stats/settings/settings.h"

#include "stats/settings/phase_source.h"
#include "stats/strings.h"
#include "stats/text/sites_schema.h"

#define SETTING(member) .field = offsetof(struct settings, member)

const struct option_row measuring_options[] = {
    {"output", 'o', OPTION_TEXT, SETTING(output), .value_name = "FOLDER",
     .help = "Where profiles go. The default is heaptally.PROGRAM.PID in the starting folder."},
    {"quiet", 'q', OPTION_FLAG, SETTING(quiet), .help = "Print no summary."},
    {"signal", .kind = OPTION_SIGNAL, SETTING(signal), .value_name = "NAME", .initial = "USR1",
     .help = "The signal that asks for a snapshot, or none."},
    {"keep-snapshots", .kind = OPTION_COUNT, SETTING(keep_snapshots), .value_name = "N",
     .initial = "100", .least = 1, .help = "How many of a process's newest snapshots to keep."},
    {"keep-profiles", .kind = OPTION_COUNT, SETTING(keep_profiles), .value_name = "N",
     .initial = "1000",
     .help = "How many of a run's descendants keep a profile of their own: the largest. The rest "
             "are summed by program. 0 keeps all."},
    {"allocator", CHOICES("auto", "jemalloc", "native"), SETTING(allocator), .initial = "auto",
     .help = "What serves the program's requests: native is the allocator that it would have "
             "used, and auto is jemalloc unless the program brings or tunes its own, or has a "
             "memory limit."},
    {"peak", CHOICES("bounded", "exact"), SETTING(peak), .initial = "bounded",
     .help = "With several threads a bounded peak is within 0.1% or 4 KiB per thread. An exact "
             "one is slower."},
    {"stacks", .kind = OPTION_CHOICE, .choices = stacks_mode_names, SETTING(stacks),
     .initial = "sampled",
     .help =
         "How much of each allocation's call stack is taken. With sampled, the innermost frames "
         "are exact and outer callers come from samples. With all, whole stacks are exact."},
    {"sample-bytes", .kind = OPTION_SIZE, SETTING(sample_bytes), .value_name = "SIZE",
     .help = "The mean number of bytes between the samples that show outer callers and lifetimes. "
             "By default, or with 0, it adapts to the heap."},
    {"limit", .kind = OPTION_SIZE, SETTING(limit), .value_name = "SIZE",
     .help = "The most heap that a process may hold, such as 512k, 64M, 1.5 GiB or 200MB. 0 means "
             "no limit."},
    {"on-limit", CHOICES("fail", "abort", "snapshot"), SETTING(on_limit), .initial = "fail",
     .help = "After reporting what holds the memory: refuse the request, stop the program, or "
             "let it go on."},
    {"leaks", .kind = OPTION_FLAG, SETTING(leaks),
     .help = "Scan for unreachable blocks at exit. Implies --stacks=all."},
    {0},
};

struct variable_name option_variable(const struct option_row *option)
{
    struct variable_name name = {"HEAPTALLY_"};
    char *end = name.text + strlen(name.text);
    for (const char *letter = option->name; *letter; letter++)
        *end++ = (char)(*letter == '-' ? '_' : *letter - 'a' + 'A');
    return name;
}

bool setting_from_environment(const struct option_row *option, struct settings *settings,
                              char *const *environment, char problem[PROBLEM_BYTES])
{
    struct variable_name name = option_variable(option);
    const char *value = environment_value(environment, name.text);
    return !value || !*value || option_set(option, name.text, value, settings, problem);
}

void settings_apply_implications(struct settings *settings)
{
    if (settings->leaks || settings->phase_source)
        settings->stacks = STACKS_ALL;
}

void settings_from_environment(struct settings *settings, char *const *environment,
                               struct writer *warnings)
{
    *settings = (struct settings){0};
    options_reset(measuring_options, settings);
    for (const struct option_row *option = measuring_options; option->name; option++) {
        char problem[PROBLEM_BYTES];
        if (!setting_from_environment(option, settings, environment, problem))
            write_format(warnings, "heaptally: %s; using the default\n", problem);
    }
    const char *source = environment_value(environment, PHASE_SOURCE_VARIABLE);
    settings->phase_source = source && *source ? source : NULL;
    settings_apply_implications(settings);
}
