/* What a thread has begun and not yet ended: its phases, tags and tasks.
 *
 * The arena must not be stale. A scope nested too deeply counts as part of its parent, and an end
 * with no beginning does nothing; both are noted in the profile.
 */
#pragma once

#include "stats/count/ledger.h"
#include "stats/count/phase_nest.h"
#include "stats/record/names.h"

enum { MAX_TAG_DEPTH = 64, MAX_OWN_PHASES = 32, MAX_TASK_DEPTH = 4 };

struct own_phase {
    uint16_t phase;
    bool in_task; /* then it is this thread's alone, and has the two fields below */
    int64_t start_net_bytes;
    int64_t peak_net_bytes;
};

struct function_phase {
    uint16_t phase;
    int64_t start_held_bytes;
};

struct task {
    struct stored_task story; /* in bytes above start_net_bytes; its last span is open */
    struct tally start;       /* the thread's, when it began */
    int64_t start_net_bytes;
    int64_t limit_bytes; /* 0 for none */
    uint32_t phase_depth;
};

/* A depth goes on counting past its stack's capacity, so that ends still pair with beginnings. */
struct scopes {
    uint32_t task_depth;
    uint32_t tag_depth;
    uint32_t phase_depth;
    uint32_t ignored_phases;
    uint32_t function_depth;
    const struct phase_nest *nest; /* of its latest allocation; see function_phases.h */
    int64_t charged_net_bytes;     /* the part of the thread's net that is in its tasks' cells */
    struct name_memo tag_names;
    struct name_memo task_names;
    uint16_t tags[MAX_TAG_DEPTH];
    struct own_phase phases[MAX_OWN_PHASES];
    struct function_phase functions[MAX_NEST_DEPTH];
    struct task tasks[MAX_TASK_DEPTH];
};

static inline uint16_t scopes_tag(const struct scopes *scopes)
{
    uint32_t tags = (uint32_t)smaller(scopes->tag_depth, MAX_TAG_DEPTH);
    return tags > 0 ? scopes->tags[tags - 1] : UNTAGGED;
}

static inline struct birthplace scopes_birthplace(const struct scopes *scopes,
                                                  uint32_t process_phase)
{
    if (unlikely(scopes->function_depth > 0))
        return (struct birthplace){scopes->functions[scopes->function_depth - 1].phase,
                                   scopes_tag(scopes)};
    bool in_task = scopes->phase_depth > 0 && scopes->phases[scopes->phase_depth - 1].in_task;
    return (struct birthplace){
        .phase = in_task ? scopes->phases[scopes->phase_depth - 1].phase : (uint16_t)process_phase,
        .tag = scopes_tag(scopes),
    };
}
