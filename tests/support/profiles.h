/* Reads profiles as plain JSON, the way a user's script would. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

json_t *parse_json(const char *text);

/* An array of the processes in all files that match a shell pattern, in order of start. */
json_t *load_processes(const char *pattern);

/* The same for a folder's final profiles, leaving out its snapshots. */
json_t *final_processes(const char *folder);

/* The only process among a folder's final profiles. */
json_t *final_process(const char *folder);

/* Waits for a process's snapshot to appear, and returns that process. */
json_t *await_snapshot(const char *folder, pid_t pid, int number);

/* A path is keys and indexes between dots: "totals.live_bytes", "timeline.0.time_ns". A negative
 * index counts from the end. */
json_t *value_at(json_t *root, const char *path);
int64_t int_at(json_t *root, const char *path);
const char *string_at(json_t *root, const char *path);

/* The first row of an array whose `key` is `text`, or NULL. */
json_t *find_row(json_t *rows, const char *key, const char *text);

/* A row that must exist: row_named(process, "phases", "main"). */
json_t *row_named(json_t *root, const char *table, const char *name);

/* The last image that had this pid. */
json_t *process_with_pid(json_t *processes, pid_t pid);

/* The sum of one integer over an array's rows. */
int64_t sum_of(json_t *rows, const char *path);

/* What `heaptally report PID` recovers of a process that left its record. */
json_t *recovered_process(pid_t pid);
