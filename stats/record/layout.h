/* The record's bytes: a header, and tables of the rows below. Other processes read them, so they
 * hold indexes instead of pointers. Change RECORD_LAYOUT with any change here or in a NAME_rows.h.
 *
 * Times count from the process's start. Fields change under the record's lock unless they say
 * otherwise: "owner" ones are written by one thread, "shared" ones through stats/host/shared.h.
 */
#pragma once

#include "stats/figures.h"
#include "stats/record/guests.h"
#include "stats/record/mapped_rows.h"
#include "stats/record/moment_rows.h"
#include "stats/record/registry.h"
#include "stats/record/run.h"
#include "stats/record/shortfall.h"
#include "stats/size_class.h"

#include <limits.h>

#define RECORD_MAGIC UINT64_C(0x6c6c617470616568) /* "heaptall" */

enum {
    RECORD_LAYOUT = 7,
    NAME_BYTES = 128,
    MAX_OPEN_PHASES = 64,
    MAX_TASK_SPANS = 16,
    MAX_TASK_CELLS = 16,
    REQUEST_SLOTS = 8,
    PAUSE_BUCKETS = 128,
    LIFETIME_BUCKETS = 13,
    MAX_CHUNKS = 20,
};

/* The first four tables are looked up by name, and their row 0 is "other". */
enum table_id {
    TABLE_THREAD_NAMES,
    TABLE_PHASES,
    TABLE_TAGS,
    TABLE_TASK_NAMES,
    TABLE_ARENAS,
    TABLE_ORIGINS,
    TABLE_ACCOUNTS,
    TABLE_TRAFFIC,
    TABLE_TIMELINE,
    TABLE_SPANS,
    TABLE_EPOCHS,
    TABLE_COSTLY_TASKS,
    TABLE_TEXT,
    TABLE_PAUSES,
    TABLE_MAPPED_SITES,
    TABLE_MOMENTS,
    TABLE_HOLDINGS,
    /* The rows of these are in stats/record/site_rows.h. */
    TABLE_SAMPLES,
    TABLE_SHARES,
    TABLE_HOLDERS,
    TABLE_TRENDS,
    TABLE_SIGHTINGS,
    TABLE_NODES,
    TABLE_LOCATIONS,
    TABLE_MODULES,
    TABLE_COUNT,
    NAMED_TABLES = TABLE_ARENAS,
    FIRST_SITE_TABLE = TABLE_SAMPLES,
};

enum { OTHER_ROW = 0, UNTAGGED = 1 };

/* What a thread did, whoever the blocks belong to. */
struct thread_counts {
    int64_t allocations[SIZE_CLASSES];
    int64_t frees[SIZE_CLASSES];
    /* Usable bytes beyond what size_class_usable_bytes gives for those counts. */
    int64_t extra_allocated_bytes;
    int64_t extra_freed_bytes;
    int64_t failed;
    int64_t peak_bytes[SIZE_KINDS];               /* of its own blocks */
    struct amount freed_by_age[LIFETIME_BUCKETS]; /* from samples, unless every stack is taken */
};

struct stored_thread_name {
    char name[NAME_BYTES];
    int64_t ended_threads;
    struct thread_counts counts; /* of those */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps hot lines apart */
struct stored_arena {
    CACHE_LINE struct thread_counts counts; /* owner */
    uint32_t name;                          /* NO_ROW: vacant */
    uint32_t next_vacant;
    struct arena *writer;                         /* means nothing to a reader */
    CACHE_LINE int64_t escaped_bytes[SIZE_KINDS]; /* shared; lags by up to a page per thread */
};

struct stored_phase {
    char name[NAME_BYTES];
    int64_t entries; /* shared, as are the next two */
    int64_t peak_bytes;
    int64_t rise_bytes;
    int64_t moment_bytes; /* the high at which its holders were kept */
    int64_t mark_number;  /* of the latest mark that it is known to have been open at */
    uint32_t is_function;
    uint32_t threads; /* that are in that function */
};

struct stored_tag {
    char name[NAME_BYTES];
};

struct stored_task_name {
    char name[NAME_BYTES];
    int64_t count;               /* shared */
    struct task_figures figures; /* shared */
};

enum origin_kind {
    ORIGIN_VACANT,
    ORIGIN_OF_THREAD, /* one thread in one epoch */
    ORIGIN_OF_NAME,   /* any thread of that name, in any epoch */
    ORIGIN_INHERITED,
};

/* Each of these is followed by its twin for large blocks. */
enum { INHERITED_ORIGIN = 0, SPILL_ORIGIN = SIZE_KINDS };

/* Where in the code a block was born. */
struct birth_site {
    uint32_t stack;       /* a link to a node of the call tree, or 0 for none */
    uint8_t exact_frames; /* 0: all. Else the blocks may differ in the frames beyond so many. */
    uint8_t size_kind;
};

/* Where a block was born. Its stamp holds the index of this row. */
struct origin {
    uint8_t kind;
    uint8_t first_was_walked; /* the site's stack is the whole stack of its first block */
    uint16_t name;
    uint16_t phase;
    uint16_t tag;
    struct birth_site site;
    uint32_t arena;        /* NO_ROW once the thread has ended */
    uint32_t holder;       /* a link, once a census has needed it */
    int64_t swept_blocks;  /* working space of the sweep */
    int64_t at_peak_bytes; /* while the peak is set aside: see struct marks */
    int64_t epoch;
    int64_t long_lived_bytes; /* shared; of its freed bytes, when every stack is taken */
    struct account *settled;  /* what ended threads did to its blocks; means nothing to a reader */
};

struct tally {
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t frees;
    int64_t freed_bytes;
};

/* What was done to some blocks, and what was live of them at the latest mark (struct marks). */
struct balance {
    struct tally tally;
    int64_t peak_number; /* at_peak_bytes was live at that peak; later ones saw no change */
    int64_t at_peak_bytes;
};

/* The blocks are another thread's, and so can be no temporaries. */
enum { FOREIGN_ACCOUNT = -1 };

/* What one thread did to the blocks of one origin: the one row that a call updates. Every total,
 * table and call site is a sum of accounts. All owner. */
struct account {
    CACHE_LINE struct balance balance; /* when vacant, peak_number leads to the next such account */
    int64_t temporaries;               /* or FOREIGN_ACCOUNT */
    uint32_t origin;                   /* shared; NO_ROW: vacant */
    uint32_t arena;                    /* shared; NO_ROW: settled or vacant */
};

/* Foreign frees of accounts that have been settled. */
struct stored_traffic {
    uint32_t allocated_by;
    uint32_t freed_by;
    int64_t blocks;
    int64_t bytes;
};

struct stored_span {
    uint32_t phase;
    uint32_t depth;
    int64_t start_ns;
    int64_t end_ns;
    int64_t start_bytes;
    int64_t end_bytes;
    int64_t peak_bytes;
    int64_t live_blocks;
};

/* An epoch starts where the row before it ends. */
struct stored_epoch {
    char label[NAME_BYTES];
    int64_t number;
    int64_t end_ns;
    int64_t peak_bytes;
    int64_t pause_ns;
    struct tally totals; /* the process's, at its end */
};

struct stored_task_cell {
    uint32_t phase;
    uint32_t tag;
    int64_t net_bytes;
    int64_t at_peak_bytes;
};

struct stored_task {
    uint32_t name;
    uint32_t thread_name;
    uint32_t span_count;
    uint32_t cell_count;
    struct task_figures figures;
    struct stored_span spans[MAX_TASK_SPANS];
    struct stored_task_cell cells[MAX_TASK_CELLS];
};

/* The command's arguments, each terminated, end to end across rows. */
struct stored_text {
    char bytes[256];
};

/* All shared. */
struct stored_pauses {
    int64_t total_ns;
    int64_t worst_ns;
    int64_t samples[PAUSE_BUCKETS];
};

/* Who the process is. The shim fills it in. */
struct identity {
    struct process_id id;
    int32_t ppid;
    int32_t forked;
    int32_t state; /* enum process_state */
    int32_t exit_status;
    int32_t stacks_mode;
    int32_t run_pid;
    int32_t dropped_preload; /* the environment that it gave to exec lacked the shim */
    int32_t holds_claim;     /* see registry_claim */
    struct attachment attachment;
    int64_t run_id;
    int64_t rank;
    int64_t keep_snapshots;
    int64_t start_unix_ns;
    int64_t start_monotonic_ns; /* by the host's clock */
    char program[NAME_BYTES];
    char host[NAME_BYTES];
    char allocator[NAME_BYTES];
    char replaced_by[2 * NAME_BYTES];
    char title[NAME_BYTES]; /* its first argument of late, which it may have overwritten */
};

/* A linked list in the process's memory, in order of address. Each node begins with its range. */
struct range_list {
    uintptr_t first; /* the address of the link to its first node */
    uint16_t site_offset;
    uint16_t next_offset;
};

/* Where a reader that may look into the process finds what is not in the record. */
struct landmarks {
    uintptr_t library_start; /* heaptally's */
    uintptr_t library_end;
    struct range_list mapped_ranges;
    uintptr_t stamps;       /* the address of the link to the newest leaf of their table */
    uint32_t first_origin;  /* what a stamp holds for origin 0 */
    uint8_t slab_page_bits; /* the allocator's page is two to this power */
    /* How blocks lie that are in no slab. */
    uint8_t header_bytes;
    uint8_t least_gap_bytes; /* a smaller one is rounding; 0 if that depends on their size */
};

/* What an image learns from the one before it, or from an ancestor. */
struct lineage {
    uint32_t layout;
    int32_t root_pid; /* of the process that the user started */
    int32_t is_root;
    int32_t image;
    int64_t told_failure;        /* the latest failure to save that was told to the user, or 0 */
    char tree_phase[NAME_BYTES]; /* from outside, for new descendants to start in; or "" */
    struct run run;
};

/* The sum of what threads have published, and its highs. All shared. */
struct footprint {
    CACHE_LINE int64_t bytes;
    int64_t blocks;
    int64_t kind_bytes[SIZE_KINDS];
    int64_t window_peak_bytes; /* since the history last took it */
    int64_t peak_bytes;
    int64_t small_peak_bytes;
    int64_t reach_bytes; /* the most that unpublished bytes can ever have made it */

    CACHE_LINE int64_t large_peak_bytes;
    int64_t peak_blocks;
    int64_t peak_time_ns;
    int64_t peak_error_bytes;      /* what other threads may have kept back at the peak */
    int64_t threads;               /* that hold an allowance */
    int64_t extra_allowance_bytes; /* theirs beyond the least */
};

struct open_phase {
    uint32_t phase;
    uint32_t owner; /* an arena, or enum phase_owner */
    int64_t start_bytes;
};

/* The parts of the timeline, spans and epochs that are still open. */
struct history {
    int64_t point_end_ns; /* shared */
    int64_t point_length_ns;
    int64_t point_peak_bytes;
    int64_t point_count;
    int64_t latest_ns;
    int64_t rss_bytes;
    int64_t rss_read_ns;
    int64_t max_rss_bytes;
    int64_t epoch; /* shared */
    int64_t epoch_peak_bytes;
    int64_t sighted_ns; /* since when the program has been at the place of `sighting` */
    int64_t sighted_peak_bytes;
    int64_t closed_spans;
    struct stored_span span;
    uint32_t phase;    /* shared; the latest open one that is no function's */
    uint32_t sighting; /* a link */
    uint32_t depth;
    struct open_phase open[MAX_OPEN_PHASES];
};

enum request_kind {
    REQUEST_PHASE,    /* ends the phase of the last such request, and begins this one, if named */
    REQUEST_SNAPSHOT, /* closes the epoch, with this label */
    REQUEST_KINDS,
};

/* The only part of a record that other processes write, beside the generation and the tree's phase.
 */
struct request_queue {
    int64_t made;  /* shared */
    int64_t taken; /* shared */
    struct request {
        int64_t time_ns;
        char name[NAME_BYTES];
    } slots[REQUEST_SLOTS];
};

struct stored_limit {
    int64_t limit_bytes; /* 0 until a request meets a limit */
    int64_t request_bytes;
    int64_t live_bytes;
    int64_t time_ns;
    uint32_t task;  /* or NO_ROW */
    uint32_t stack; /* a node, or NO_ROW */
};

/* A table is a run of chunks, each twice the one before. */
struct extent {
    uint32_t rows; /* shared */
    uint32_t chunk_offsets[MAX_CHUNKS];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps hot lines apart */
struct record_header {
    uint64_t magic; /* written last */
    uint32_t layout;
    uint32_t header_bytes;
    struct tenancy tenancy;
    struct identity identity;

    /* Every call reads this line. */
    CACHE_LINE int64_t generation; /* shared; moves whenever threads must look up from their work */
    int64_t peak_number;           /* shared */

    struct footprint footprint;
    struct marks marks;
    struct stored_mapped mapped;

    CACHE_LINE int64_t sequence; /* shared; odd while the lock is held */
    int64_t mapped_bytes;        /* shared */
    int64_t text_bytes;
    int64_t inherited_blocks;
    int64_t inherited_bytes;
    int64_t inherited_usable_bytes;
    int64_t sample_bytes;                /* shared; the longest mean distance between samples */
    int64_t shortfalls[SHORTFALL_COUNT]; /* shared */
    struct stored_limit limit;
    struct stored_own_rss own_rss;
    struct history history;
    struct trend_windows windows;
    struct request_queue requests[REQUEST_KINDS];
    struct extent tables[TABLE_COUNT];
    struct landmarks landmarks;
    struct lineage lineage;
};

_Static_assert(offsetof(struct record_header, tenancy) == TENANCY_OFFSET, "guests.c looks there");
