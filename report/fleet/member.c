#include "report/fleet/member.h"

#include <glib.h>

bool is_fleet(const struct profile *profile)
{
    int64_t rank = NO_RANK;
    FOR_EACH (process, profile->processes) {
        if (g_strcmp0(process->host, profile->processes.rows->host) != 0)
            return true;
        if (rank == NO_RANK)
            rank = process->rank;
        else if (process->rank != NO_RANK && process->rank != rank)
            return true;
    }
    return false;
}

char *member_name(const struct process *process)
{
    if (process->rank == NO_RANK)
        return g_strdup(process->host);
    return g_strdup_printf("rank %ld on %s", process->rank, process->host);
}
