/* Questions about the processes of a profile, which has at least one, and no NULL text. */
#pragma once

#include "stats/profile/metrics.h"

/* Less heap than this is not what anyone came to see. */
#define TRIFLE_BYTES MIB

#define own_peak_bytes(process) own_metric(process, METRIC_PEAK)

/* That of all the processes, merged as the metric says. */
int64_t merged_metric(const struct profile *profile, enum metric metric);

/* Orders things that begin with a pointer to a process, the highest own peak first. */
int by_own_peak(const void *a, const void *b);

/* The process that a profile is really about: its only one, or the last image of a process that
 * began as a small launcher, such as env or a shell. Otherwise NULL. */
struct process *sole_subject(const struct profile *profile);

/* The one with the highest peak of its own. */
struct process *largest_process(const struct profile *profile);

/* The last image of the first process, if the others stem from it. Orphans have no parent here, but
 * they know the `heaptally run` that started it. */
const struct process *root_process(const struct profile *profile);

/* A pid is one process through its snapshots and execs, and another once it has ended. */
int64_t count_processes(const struct profile *profile);

/* How many profiles of single images it stands for. */
int64_t count_profiles(const struct profile *profile);

/* Whether all are images or snapshots of one process. */
bool is_one_process(const struct profile *profile);
bool has_several_programs(const struct profile *profile);

/* A fleet is one job with several members, each an MPI rank or one host's processes. Only for a
 * fleet does a format for sharing name the hosts. */
bool is_fleet(const struct profile *profile);

/* "rank 3 on node7", or "node7". Free it with g_free. */
char *member_name(const struct process *process);

/* Whether any blocks are lost that no suppression has set aside. */
bool has_losses(const struct profile *profile);

/* The words of the command with spaces between them, not escaped. Free it with g_free. */
char *command_text(const struct process *process);

/* The one that used the most memory of its own mapping, or NULL if none has enough to mention. */
struct process *most_mapped_process(const struct profile *profile);

/* Whether that is more than the largest heap. */
bool mapped_leads_among(const struct profile *profile);
