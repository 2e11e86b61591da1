/* Finding and reading the records of processes, running or ended. */
#pragma once

#include "report/errors.h"
#include "stats/read/recover.h"
#include "stats/record/registry.h"

#include <limits.h>

/* Names a record. It holds nothing open, so it can be kept and copied. */
struct found_record {
    uid_t user;
    struct registry_entry entry;
    bool alive; /* when it was found */
};

/* Returns an array of struct found_record: this user's, and for root everyone's. */
GArray *records_list(void);

/* Those of them that a pid can name here, in its order. */
GArray *records_by_pid(void);

/* Reads a pid: digits only. */
bool pid_parse(const char *text, pid_t *pid);

/* Finds the record of the process that has this pid, or else the newest that one left behind.
 * The pid of a `heaptally run` stands for its command. */
bool record_find(pid_t pid, struct found_record *record, GError **error);

/* Returns a descriptor, or -1. `flags` is O_RDONLY or O_RDWR. */
int record_open(const struct found_record *record, int flags, GError **error);

/* Reads all of it, or a part. What is read belongs to `scratch`. */

bool record_read(const struct found_record *record, enum record_part part, struct scratch *scratch,
                 struct recovered *result, GError **error);

bool record_is_of_run(const struct found_record *record, const struct run *run);

void record_remove(const struct found_record *record);

/* Saves what was read from an ended process's record, and only then removes the record. */
bool record_retire(const struct found_record *record, const struct process *process,
                   const char *folder, char path[PATH_MAX], GError **error);

/* The output folder that a record names, or NULL: another user's is not one for root to write in.
 */
const char *record_own_folder(const struct found_record *record, const struct recovered *found);

/* heaptally.PROGRAM.PID. Free it with g_free. */
char *default_output_folder(const char *program, int64_t pid);
