/* What is left of a profile that is dropped, or of several: their totals. It holds no pointer, so
 * it can lie in a file. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/metrics.h"
#include "stats/record/layout.h"

struct digest {
    /* Those of the first profile in it, which name its file. */
    char program[NAME_BYTES];
    int64_t pid;
    int64_t start_unix_ns;

    char host[NAME_BYTES];
    int64_t ppid;
    int64_t run_pid;
    int64_t run_id;
    int64_t rank;
    int64_t end_unix_ns;
    int32_t stacks_mode;
    uint8_t was_scanned;
    uint8_t has_mapped;
    struct merged merged;
    int64_t metrics[METRICS]; /* as own_metric gives them */
    int64_t lost_blocks;
};

struct digest digest_of(const struct process *process);

/* How much a profile matters: the lightest are dropped. */
int64_t digest_weight(const struct digest *digest);

void digest_add(struct digest *sum, const struct digest *part);

/* The highest figures stay. */
void digest_subtract(struct digest *sum, const struct digest *part);

/* Enough of the first process for profile_remove. Its text is the digest's. */
struct process digest_first_process(const struct digest *digest);

/* The profile that stands for all of them, with one row in each table. False without memory. */
bool digest_profile(const struct digest *digest, struct scratch *scratch, struct process *process);
