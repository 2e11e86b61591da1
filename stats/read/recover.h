/* Reading and steering a record from outside its process. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/record/layout.h"

enum record_status {
    RECORD_OK,
    RECORD_FOREIGN,       /* not a record, or one still being set up */
    RECORD_OTHER_VERSION, /* made by another heaptally */
    RECORD_DAMAGED,
    RECORD_DETACHED, /* shared memory ran out, and the process went on in private memory */
    RECORD_NO_MEMORY,
};

/* Completes "the record of PID ...". */
const char *record_status_text(enum record_status status);

struct recovered {
    struct process process;
    const char *output_folder; /* absolute */
    int64_t keep_snapshots;
};

/* The call sites can be far larger than the rest, so a reader that comes often leaves them out. */
enum record_part { RECORD_WHOLE, RECORD_WITHOUT_SITES };

/* Collects the record open at `fd`, which is treated as untrusted bytes. Never waits for the
 * process, which may be running, stopped or dead. Unless `alive`, time ends at its last event, and
 * a process that did not exit has the state PROCESS_KILLED. */
enum record_status record_recover(int fd, bool alive, enum record_part part,
                                  struct scratch *scratch, struct recovered *result);

/* Leaves a request in the record, open for writing at `fd`. The process applies it before its next
 * heap call, and readers see it as applied at once. */
enum record_status record_request(int fd, enum request_kind kind, const char *name);
