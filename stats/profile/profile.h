/* A profile: what is known of some processes at one moment. Collected from a record or read from
 * JSON, and the one input of every report.
 *
 * Field names are the JSON keys. Times named *_ns count from the process's start unless they say
 * otherwise. Text is the user's, in any bytes; NULL reads as "". A section with a `measured` flag
 * is absent when the flag is false. All memory belongs to the scratch that the profile was built
 * in.
 */
#pragma once

#include "stats/cost.h"
#include "stats/host/scratch.h"
#include "stats/profile/entry_points.h"
#include "stats/profile/metric_list.h"
#include "stats/profile/sites.h"
#include "stats/size_class.h"

/* Frees, and live and peak figures, include what is inherited. */
struct totals {
#define TOTAL_MEMBER(name, key, ...) int64_t key;
    METRIC_LIST(TOTAL_MEMBER, SKIP_METRIC)
    int64_t peak_blocks;
    int64_t peak_time_ns;
    int64_t inherited_blocks; /* live at the fork */
    int64_t inherited_bytes;
    int64_t rounding_bytes; /* usable less requested, over all allocations */
    int64_t live_rounding_bytes;
};

/* The small or the large blocks. The peak is their own, whenever it was. */
struct size_group {
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t live_blocks;
    int64_t live_bytes;
    int64_t peak_bytes;
};

/* Requests above the previous power of two, up to this one. Empty buckets are left out. */
struct size_bucket {
    int64_t max_bytes;
    int64_t allocations;
};

/* The blocks born in all threads of one name. Its small and large peaks are the most that one of
 * them held, or that all did at the process's peak or do now. */
struct arena_row {
    const char *name;
    int64_t threads;
    struct cost cost;
    int64_t frees;
    int64_t escaped_blocks; /* the part of `frees` made by another thread */
    int64_t failed;
    int64_t rounding_bytes;
    struct size_group small;
    struct size_group large;
    LIST(struct size_bucket) sizes;
};

struct phase_row {
    const char *name;
    struct cost cost;
    int64_t entries;
    int64_t peak_bytes; /* the highest footprint while it was open */
    int64_t rise_bytes; /* the most that the footprint rose above the start of an entry */
};

struct tag_row {
    const char *name;
    struct cost cost;
};

/* A cell of the phase by arena table, or of the phase by tag table (untagged: ""). */
struct cell_row {
    const char *phase;
    const char *name;
    struct cost cost;
};

/* Blocks born in one thread and freed by another. */
struct traffic_row {
    const char *allocated_by;
    const char *freed_by;
    int64_t blocks;
    int64_t bytes;
};

/* A stretch of time with one current phase. A parent resumes as a new span. */
struct span_row {
    const char *phase;
    int64_t depth;
    int64_t start_ns;
    int64_t end_ns;
    int64_t start_bytes;
    int64_t end_bytes;
    int64_t peak_bytes;
    int64_t spike_bytes; /* how far the peak rose above both start and end */
    int64_t live_blocks; /* at its end */
};

/* All finished tasks of one name: sums, but the highest peak. */
struct task_row {
    const char *name;
    int64_t count;
    struct task_figures figures;
};

struct task_cell {
    const char *phase;
    const char *tag;
    int64_t at_peak_bytes;
};

struct costly_task {
    const char *name;
    const char *thread;
    int64_t start_ns;
    int64_t end_ns;
    struct task_figures figures;
    LIST(struct span_row) spans;
    LIST(struct task_cell) cells;
};

/* The request that first met a limit. */
struct limit_event {
    bool measured;
    const char *task; /* "" for the process's limit */
    int64_t limit_bytes;
    int64_t request_bytes;
    int64_t live_bytes;
    int64_t time_ns;
    int64_t stack; /* a node of the call tree, or NO_NODE */
};

/* The process's memory as the kernel sees it. 0 means not read. */
struct memory {
    int64_t mapped_bytes; /* address space that the allocator holds */
    int64_t rss_bytes;
    int64_t max_rss_bytes;
    int64_t
        file_rss_bytes; /* the part of rss_bytes that is files' pages, if it was read at the end */
};

/* Resident memory less files' pages and heaptally's own: what the program needs of the machine. */
struct own_rss {
    bool measured;
    int64_t peak_bytes;
    /* The most that the command saw of these while the process ran, if it looked. */
    int64_t stack_bytes;
    int64_t static_bytes;
    int64_t runtime_bytes;
    int64_t shared_bytes;
};

enum { NOT_READ = -1 };

/* What the program mapped itself, with mmap, mremap, brk and sbrk. All but the last two figures
 * are of accessible anonymous memory, and include what is inherited. */
struct mapped {
    bool measured;
    bool threaded; /* the process had several threads at the peak */
    int64_t live_bytes;
    int64_t peak_bytes;
    int64_t peak_time_ns;
    int64_t resident_bytes;  /* of the live ones; or NOT_READ, and then 0 in each site */
    int64_t inherited_bytes; /* live at the fork */
    int64_t reserved_bytes;  /* anonymous, with no access */
    int64_t file_bytes;
};

/* Resident memory in parts: all fields after rss_bytes add up to it, untouched_bytes subtracted. */
struct residency {
    bool measured;
    int64_t rss_bytes;
    int64_t live_bytes;
    int64_t rounding_bytes;
    int64_t untouched_bytes; /* allocated but not resident */
    int64_t allocator_free_bytes;
    int64_t allocator_metadata_bytes;
    int64_t heaptally_bytes;
    int64_t stack_bytes;
    int64_t file_bytes;
    int64_t other_anonymous_bytes;
    int64_t unsplit_bytes; /* what could not be read safely */
};

#define GO_HEAP_NAME "Go's heap (GOGC, GOMEMLIMIT)"

enum region_kind {
    REGION_FILE, /* these two are parts of the residency's file_bytes */
    REGION_SHARED_FILE,
    REGION_SHARED, /* the others are anonymous memory that no call site mapped */
    REGION_STATIC,
    REGION_RUNTIME,
};

/* Resident memory that has a name. The smallest of a kind share a row with none. */
struct region_row {
    int kind;
    const char *name;
    int64_t bytes;
};

typedef LIST(struct region_row) region_list;

struct residency_detail {
    bool measured;
    bool from_outside;   /* then the heap's free memory and all tables are not split */
    int64_t time_ns;     /* of the split, and of the mapped sites' resident bytes */
    region_list regions; /* by kind, the largest first */
};

/* The free bytes in resident pages that live blocks keep from being returned. They are a part of
 * the residency's allocator_free_bytes, or of its unsplit_bytes where those are not known. */
struct pinning {
    bool measured;
    bool incomplete; /* not all of the heap was searched */
    int64_t pinned_bytes;
};

/* Durations above half of max_ns, up to it. Empty buckets are left out. */
struct duration_bucket {
    int64_t max_ns;
    int64_t samples;
};

/* Sampled time inside the allocator, for one call and one group of sizes. */
struct pause_row {
    int call; /* enum pause_call */
    int64_t max_bytes;
    int64_t samples;
    int64_t median_ns;
    int64_t p99_ns;
    int64_t worst_ns;
    int64_t estimated_total_ns;
    LIST(struct duration_bucket) histogram;
};

/* Blocks by age, above the previous bucket's max_ns. Estimates unless every stack was taken. */
struct lifetime_bucket {
    int64_t max_ns;
    int64_t freed_blocks;
    int64_t freed_bytes;
    int64_t live_blocks;
    int64_t live_bytes;
};

struct root_row {
    const char *kind;
    int64_t scanned_bytes;
    int64_t marked_blocks; /* first reached from this kind of root */
};

/* The blocks of one stack that are lost only because a block of another is. */
struct indirect_row {
    int64_t node;      /* of the call tree, or NO_NODE */
    int64_t lost_node; /* the stack of the directly lost block that leads to them */
    int64_t chain;     /* the stacks of other blocks that lead to them, or NO_CHAIN */
    int64_t blocks;
    int64_t bytes;
};

typedef LIST(struct indirect_row) held_list;

enum { NO_CHAIN = -1 };

/* A set of stacks. */
struct chain_row {
    int64_t node;
    int64_t rest; /* an earlier chain, or NO_CHAIN */
};

struct entry_row {
    int64_t node;
    int function; /* enum entry_point */
};

struct suppression_row {
    const char *pattern;
    int64_t blocks; /* that it has set aside */
    int64_t bytes;
};

struct leaks {
    bool measured;
    bool incomplete;     /* some thread could not be stopped */
    int64_t lost_blocks; /* directly or not; reachable + lost = live */
    int64_t lost_bytes;
    int64_t indirect_blocks;
    int64_t indirect_bytes;
    int64_t suppressed_blocks; /* the part of lost that a suppression matches */
    int64_t suppressed_bytes;
    int64_t unsuppressed_blocks; /* and the rest */
    int64_t unsuppressed_bytes;
    int64_t reachable_blocks;
    int64_t reachable_bytes;
    int64_t scanned_bytes;
    int64_t stop_ns;
    int64_t scan_ns;
    LIST(struct root_row) roots;
    LIST(struct suppression_row) suppressions; /* the program's own, and any that were applied */

    /* The rest is what suppressions need, beside the stacks. */
    held_list indirect;
    held_list cycles; /* the directly lost blocks that other lost ones lead to */
    LIST(struct chain_row) chains;
    LIST(struct entry_row) entry_points; /* a stack that has none called malloc */
    LIST(const char *) unloaded_modules;
};

static inline void leaks_count_unsuppressed(struct leaks *leaks)
{
    leaks->unsuppressed_blocks = leaks->lost_blocks - leaks->suppressed_blocks;
    leaks->unsuppressed_bytes = leaks->lost_bytes - leaks->suppressed_bytes;
}

/* Marks the stand-in for one program's profiles that were too many to keep. It has only their
 * totals: sums, but the highest of their peaks, less what each inherited. The rest are counts of
 * them. */
struct merged {
    bool measured;
    int64_t profiles;
    int64_t processes; /* that ended, and were not replaced by exec */
    int64_t runs;      /* all but the copies that a program forks only to call exec */
    int64_t killed;
    int64_t met_limit;
    int64_t warned;
};

static inline void merged_add(struct merged *sum, const struct merged *part, int sign)
{
    sum->profiles += sign * part->profiles;
    sum->processes += sign * part->processes;
    sum->runs += sign * part->runs;
    sum->killed += sign * part->killed;
    sum->met_limit += sign * part->met_limit;
    sum->warned += sign * part->warned;
}

/* One process image. */
struct process {
    int64_t pid;
    int64_t ppid;
    int64_t image;        /* how many profiled images had this pid before, through exec */
    int64_t run_pid;      /* of the `heaptally run` that it ran under, or 0 */
    int64_t run_id;       /* tells that run from others with its pid, or is 0 */
    bool forked;          /* a copy of its parent, not started by exec */
    bool dropped_preload; /* it called exec with an environment that lacked the shim */
    const char *program;  /* the executable's base name */
    LIST(const char *) command;
    const char *title;       /* what it has put in the place of its arguments, or "" */
    const char *replaced_by; /* the path given to exec */
    const char *host;
    int64_t rank; /* MPI's, or NO_RANK */
    const char *allocator;

    int state;           /* enum process_state */
    int64_t exit_status; /* or STATUS_UNKNOWN */
    int64_t signal;      /* that killed it; 0 when none or unknown */
    int64_t snapshot;    /* its number; 0 in a final profile */
    const char *label;
    int64_t start_unix_ns;
    int64_t duration_ns;
    bool end_unseen; /* it was killed at some time after that, and max RSS may have risen too */
    const char *current_phase;

    struct totals totals;
    struct size_group small;
    struct size_group large;
    struct memory memory;
    struct own_rss own_rss;
    struct mapped mapped;
    LIST(struct size_bucket) sizes;

    /* Each of these tables sums to the totals, but `tags` leaves untagged blocks out. */
    LIST(struct arena_row) arenas; /* most at the peak first */
    LIST(struct phase_row) phases; /* in order of first entry */
    LIST(struct tag_row) tags;
    LIST(struct cell_row) phase_arenas;
    LIST(struct cell_row) phase_tags; /* empty when no tag was used */

    LIST(struct traffic_row) traffic;
    LIST(struct timeline_point) timeline;
    LIST(struct span_row) spans;
    int64_t dropped_spans;
    LIST(struct epoch_row) epochs; /* the oldest merge into the first row */
    LIST(struct task_row) tasks;
    LIST(struct costly_task) costliest_tasks;
    struct limit_event limit;

    struct call_sites sites;
    LIST(struct lifetime_bucket) lifetimes;
    LIST(struct pause_row) pauses;
    struct residency residency;
    struct residency_detail residency_detail;
    struct pinning pinning;
    struct leaks leaks;
    struct merged merged;
    struct attachment attachment;

    LIST(const char *) warnings; /* each way in which the figures fall short, as a sentence */
};

void process_add_warning(struct process *process, const char *text, struct scratch *scratch);

/* The first warning of an attached process says what was not counted. Any other has none: NULL. */
void process_add_attach_warning(struct process *process, const char *text, struct scratch *scratch);
const char *process_attach_warning(const struct process *process);

static inline bool process_has_title(const struct process *process)
{
    return process->title && *process->title;
}

/* Workers share their program's name, and their titles tell them apart. */
static inline const char *process_label(const struct process *process)
{
    return process->forked && process_has_title(process) ? process->title : process->program;
}

struct profile {
    LIST(struct process) processes; /* in order of start */
};
