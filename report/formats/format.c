#include "report/formats/format.h"

#define FORMAT_ROW(name, audience) {format_##name, audience},
const struct format formats[] = {FORMATS(FORMAT_ROW)};

#define FORMAT_NAME(name, audience) #name,
const char *const format_names[] = {FORMATS(FORMAT_NAME) NULL};

void profile_hide_arguments(struct profile *profile)
{
    FOR_EACH (process, profile->processes) {
        process->command.rows = &process->program;
        process->command.count = 1;
        process->title = "";
    }
}

struct blame *export_blame(const struct profile *profile, const struct format_options *options)
{
    struct blame *blame = blame_new(profile, options->sites);
    if (!blame->has_stacks)
        say("there are no call stacks to export: the program ran with --stacks=none");
    return blame;
}
