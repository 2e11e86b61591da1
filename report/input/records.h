/* Finding and reading the records of processes, running or ended. */
#pragma once

#include "report/errors.h"
#include "stats/read/recover.h"
#include "stats/record/registry.h"

#include <limits.h>

/* Names a record. It holds nothing open, so it can be kept and copied. */
struct found_record {
    const char *shared_memory; /* see report/input/shared_memory.h */
    uid_t user;                /* its owner */
    uid_t named_user;          /* the same, as numbered in the process's user namespace */
    struct registry_entry entry;
    struct process_id visible; /* the process as `ps` shows it here; zeroes if it does not */
    bool alive;                /* when it was found */
};

/* The pid that the user sees, or else the process's own. */
static inline pid_t record_pid(const struct found_record *record)
{
    return record->visible.pid ? record->visible.pid : record->entry.id.pid;
}

/* Tells the records of different processes apart. */
uint64_t record_key(const struct found_record *record);

/* Returns an array of struct found_record: this user's, and for root everyone's. */
GArray *records_in(const char *shared_memory);

static inline GArray *records_list(void)
{
    return records_in(SHARED_MEMORY);
}

/* Those of them that exec has not left behind, in the order of their pids. */
GArray *records_by_pid(void);

/* False is proof that its process has ended. */
bool record_is_alive(const struct found_record *record);

/* Whether its process runs, and is not on its way out through exit or exec. */
bool record_is_at_hand(const struct found_record *record);

/* Whether its process had the pids that we have. */
bool record_is_local(const struct found_record *record);

/* Where it is, for a message. Free it with g_free. */
char *record_path(const struct found_record *record);

/* Reads a pid: digits only. */
bool pid_parse(const char *text, pid_t *pid);

/* Returns a descriptor, or -1. `flags` is O_RDONLY or O_RDWR. */
int record_open(const struct found_record *record, int flags, GError **error);

/* What the kernel says of its running process, at that time of host_monotonic_ns. */
struct observed record_observe(const struct found_record *record, int64_t now_ns);

/* Reads all of it, or a part. What is read belongs to `scratch`. */
bool record_read(const struct found_record *record, enum record_part part, struct scratch *scratch,
                 struct recovered *result, GError **error);

/* The same for a process that was observed earlier. */
bool record_read_as(const struct found_record *record, const struct observed *observed,
                    enum record_part part, struct scratch *scratch, struct recovered *result,
                    GError **error);

/* Its process has saved a profile instead, or has only begun to set it up. */
bool record_is_given_up(const struct found_record *record);

bool record_is_of_run(const struct found_record *record, const struct run *run);

void record_remove(const struct found_record *record);

/* Saves what was read from an ended process's record, and only then removes the record. */
bool record_retire(const struct found_record *record, const struct process *process,
                   const char *folder, char path[PATH_MAX], GError **error);

/* The output folder that a record names, or NULL: another user's is not one for root to write in,
 * and a container's path may mean something else here. */
const char *record_own_folder(const struct found_record *record, const struct recovered *found);

/* heaptally.PROGRAM.PID. Free it with g_free. */
char *default_output_folder(const char *program, int64_t pid);
