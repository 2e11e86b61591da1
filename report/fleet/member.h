/* A fleet is one job on many hosts or MPI ranks. A member is one rank, or one host's processes. */
#pragma once

#include "stats/profile/profile.h"

/* Whether there are several members. Only then does a format for sharing name the hosts. */
bool is_fleet(const struct profile *profile);

/* "rank 3 on node7", or "node7". Free it with g_free. */
char *member_name(const struct process *process);
