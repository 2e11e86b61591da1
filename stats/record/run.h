/* A run: the process that the user started and its descendants, as far as they share an output
 * folder. This is what each of them knows of it. It is part of the record's layout.
 */
#pragma once

#include "stats/host/process_id.h"

#include <limits.h>
#include <string.h>

#define KEEP_ALL_PROFILES 0

struct run {
    struct process_id leader; /* the root, or the `heaptally run` that started it */
    int64_t number;           /* tells it from other runs whose leader has that pid */
    int64_t keep_profiles;
    uint32_t user;      /* the leader's, at its start */
    int32_t is_staged;  /* final profiles stay out of the output folder until the run has ended */
    int32_t spare_base; /* see stats/output/spare.h */
    uint64_t spare_identity;
    char output_folder[PATH_MAX];
};

static inline bool run_equals(const struct run *a, const struct run *b)
{
    return a->leader.pid == b->leader.pid && a->number == b->number &&
           strcmp(a->output_folder, b->output_folder) == 0;
}
