/* What the text and the page list of several processes. */
#pragma once

#include "report/analysis/processes.h"
#include "stats/text/writer.h"

#include <glib.h>

/* The room for a short_command in a table of text. */
enum { PROCESS_COLUMNS = 29 };

/* Writes what follows the process's name in a sentence on its trouble number `index`, from 0 and
 * the worst. Returns a label such as "Killed", or NULL if it has no more. */
const char *write_trouble(struct writer *line, const struct process *process, size_t index);
bool is_in_trouble(const struct process *process);

/* The sum over the stand-ins for profiles that were too many to keep. */
struct merged all_merged(const struct profile *profile);

/* The program with the files that it works on, or its title. Free it with g_free. */
char *short_command(const struct process *process, bool in_fleet);

struct process_group {
    const char *name;
    int64_t runs;
    int64_t of[METRICS];
};

enum process_grouping { BY_PROGRAM, BY_MEMBER };

/* Returns process_groups, the highest peak first. */
GPtrArray *process_groups_new(const struct profile *profile, enum process_grouping grouping);

void process_group_add(struct process_group *sum, const struct process_group *part);
