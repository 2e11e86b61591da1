/* Reading and steering a record from outside its process. */
#pragma once

#include "stats/read/collect.h"

/* Completes "the record of PID ...". */
const char *record_status_text(enum record_status status);

/* What was seen of a process from outside: just now, or else last before its end. */
struct observed {
    bool alive;
    pid_t visible_pid; /* in the reader's pid namespace, or 0 */
    bool is_its_end;   /* it ended at `time_ns`, as near as anyone looked */
    int64_t time_ns;   /* as from host_monotonic_ns, or 0 */
    struct memory memory;
    char title[NAME_BYTES]; /* its first argument, as `ps` shows it */
};

/* Collects the record open at `fd`, which is treated as untrusted bytes. Never waits for the
 * process, which may be running, stopped or dead. Time ends at its last event or when it was
 * observed, which may be NULL. Unless alive, one that did not exit has the state PROCESS_KILLED. */
enum record_status record_recover(int fd, const struct observed *observed, enum record_part part,
                                  struct scratch *scratch, struct recovered *result);

/* Whether the process of an entry in the open registry may still run. False is proof that it does
 * not. `known_as` is the entry's id, or the process's in the caller's pid namespace. */
bool record_may_be_in_use(int registry, const struct registry_entry *entry,
                          const struct process_id *known_as);

/* Reads the lineage from a record or a note in the open registry. */
bool record_read_lineage(int registry, const struct registry_entry *entry, struct lineage *lineage);

/* Leaves a request in the record, open for writing at `fd`. The process applies it before its next
 * heap call, and readers see it as applied at once. A phase `is_for_tree` if the processes that it
 * starts from now on begin in it. */
enum record_status record_request(int fd, enum request_kind kind, const char *name,
                                  bool is_for_tree);
