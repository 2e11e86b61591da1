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
    }
}
