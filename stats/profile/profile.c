#include "stats/profile/profile.h"

void process_add_warning(struct process *process, const char *text, struct scratch *scratch)
{
    __typeof__(process->warnings) warnings;
    if (!LIST_RESERVE(warnings, scratch, process->warnings.count + 1))
        return;
    FOR_EACH (warning, process->warnings)
        warnings.rows[warnings.count++] = *warning;
    warnings.rows[warnings.count++] = scratch_text(scratch, text, SIZE_MAX);
    process->warnings = warnings;
}
