#include "stats/sites.h"

bool sites_collect(const struct record *copy, const int32_t *phase_rows, struct scratch *scratch,
                   struct process *process)
{
    (void)copy, (void)phase_rows, (void)scratch;
    process->sites.mode = STACKS_NONE;
    return true;
}
