/* Reading and steering a record from outside its process. */
#pragma once

#include "stats/read/collect.h"

/* Completes "the record of PID ...". */
const char *record_status_text(enum record_status status);

/* Collects the record open at `fd`, which is treated as untrusted bytes. Never waits for the
 * process, which may be running, stopped or dead. Unless `alive`, time ends at its last event, and
 * a process that did not exit has the state PROCESS_KILLED. */
enum record_status record_recover(int fd, bool alive, enum record_part part,
                                  struct scratch *scratch, struct recovered *result);

/* Reads the lineage from a record or a note in the open registry. */
bool record_read_lineage(int registry, const struct registry_entry *entry, struct lineage *lineage);

/* Leaves a request in the record, open for writing at `fd`. The process applies it before its next
 * heap call, and readers see it as applied at once. */
enum record_status record_request(int fd, enum request_kind kind, const char *name);
