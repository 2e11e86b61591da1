#include "stats/profile/profile.h"

static void insert_warning(struct process *process, size_t at, const char *text,
                           struct scratch *scratch)
{
    __typeof__(process->warnings) warnings;
    if (!LIST_RESERVE(warnings, scratch, process->warnings.count + 1))
        return;
    warnings.count = process->warnings.count + 1;
    for (size_t i = 0; i < process->warnings.count; i++)
        warnings.rows[i + (i >= at)] = process->warnings.rows[i];
    warnings.rows[at] = scratch_text(scratch, text, SIZE_MAX);
    process->warnings = warnings;
}

void process_add_warning(struct process *process, const char *text, struct scratch *scratch)
{
    insert_warning(process, process->warnings.count, text, scratch);
}

void process_add_attach_warning(struct process *process, const char *text, struct scratch *scratch)
{
    insert_warning(process, 0, text, scratch);
}

const char *process_attach_warning(const struct process *process)
{
    return process->attachment.measured && process->warnings.count > 0 ? process->warnings.rows[0]
                                                                       : NULL;
}
