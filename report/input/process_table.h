/* The processes that this user can see, by the pids that `ps` shows. */
#pragma once

#include "report/arrays.h"
#include "stats/host/process_id.h"

struct visible_process {
    struct process_id id; /* in the reader's pid namespace */
    pid_t parent;
};

/* Returns an array of struct visible_process. */
GArray *process_table_read(void);

/* Whether that process is the one that calls itself `own`, in whatever pid namespace. */
bool process_calls_itself(const struct process_id *visible, const struct process_id *own);

/* Returns the process and its descendants, parents first, as an array of struct visible_process. */
GArray *process_tree_read(pid_t root);

/* The text of /proc/PID/NAME, or "". Free it with g_free. `bytes` may be NULL. */
char *process_file(pid_t pid, const char *name, gsize *bytes);

/* Likewise the name that `ps` shows. */
char *process_name(pid_t pid);
