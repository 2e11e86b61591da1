/* Turning a copy of a record into a profile. Every total and table is derived here. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/read/origin_sites.h"
#include "stats/read/status.h"
#include "stats/record/record.h"
#include "stats/record/site_rows.h"

struct recovered {
    struct process process;
    const char *output_folder; /* absolute */
    const struct run *run;
    int64_t keep_snapshots;
    struct origin_sites origin_sites;
    struct landmarks landmarks; /* not checked */
};

/* The warnings that they become. */
extern const char *const shortfall_texts[SHORTFALL_COUNT];

/* What the kernel says of a process just now, or zeroes. Pid 0 is the caller. */
struct memory memory_of_process(pid_t pid);

/* Brings the copy up to `time_ns`, which spends it, and fills in `result` from `scratch`. */
enum record_status record_collect(struct record *copy, int64_t time_ns, struct memory memory,
                                  struct scratch *scratch, struct recovered *result);

/* Adds a live block to the lifetimes of a collected process. */
void lifetimes_add_live(struct process *process, const struct sample *sample);
