/* What the record and a profile hold in the same form. */
#pragma once

#include "stats/basics.h"

/* The name of the row that takes what a full table cannot hold. */
#define OTHER_NAME "other"
/* The arena and phase of blocks that came through fork. */
#define INHERITED_NAME "inherited"

/* The label of the snapshot that is taken when a limit is met. */
#define LIMIT_LABEL "limit"

enum process_state { PROCESS_RUNNING, PROCESS_EXITED, PROCESS_REPLACED, PROCESS_KILLED };

enum { STATUS_UNKNOWN = -1, NO_RANK = -1 };

enum pause_call { PAUSE_ALLOCATE, PAUSE_FREE };

/* The bound of the last group of sizes: all the address space. */
#define ANY_SIZE_BYTES (INT64_C(1) << 47)

/* The interval that ends at time_ns and starts at the point before. */
struct timeline_point {
    int64_t time_ns;
    int64_t live_bytes; /* at its end */
    int64_t peak_bytes;
    int64_t rss_bytes;    /* the latest reading; 0 when there is none */
    int64_t mapped_bytes; /* that the program mapped itself, at its end */
    int64_t mapped_peak_bytes;
};

/* Why the holders of some moment were kept. */
enum moment_kind { MOMENT_PEAK, MOMENT_PHASE, MOMENT_EPOCH, MOMENT_TIME, MOMENT_END };

/* A task counts its own thread's calls, from zero at its start. */
struct task_figures {
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t peak_bytes;
    int64_t net_bytes;
};

/* How many of a stack's outermost frames say where the program is. */
enum { SIGHTED_FRAMES = 24 };

enum stacks_mode { STACKS_SAMPLED, STACKS_ALL, STACKS_NONE };

/* An executable or library, with what tells it from a rebuilt one. */
struct module_row {
    const char *path;
    const char *build_id; /* hex, or "" */
    int64_t file_bytes;
    int64_t modified_unix_ns;
    /* Its executable segment, as linked. All are 0 until the command has read the file. */
    int64_t code_start;
    int64_t code_end;
    int64_t code_file_offset;
    const char *why_unnamed; /* NULL, or words that follow its name, if some frames have none */
};

#define MOST_CODE_ADDRESS (INT64_C(1) << 48)

/* The time between two snapshots. The last row is the epoch still open. */
struct epoch_row {
    int64_t number;    /* from 1; snapshot N closes epoch N */
    const char *label; /* of the snapshot that closed it */
    int64_t start_ns;
    int64_t end_ns;
    int64_t before_bytes;
    int64_t after_bytes;
    int64_t peak_bytes;
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t frees;
    int64_t freed_bytes;
    int64_t kept_blocks; /* born in it and live now */
    int64_t kept_bytes;
    int64_t pause_ns; /* how long its dump held up the program */
};

/* A reader holds what it finds between 0 and this, so that its arithmetic cannot overflow. */
#define LARGEST_FIGURE (INT64_C(1) << 58)

static inline int64_t within_figures(int64_t stored)
{
    return smaller(larger(stored, 0), LARGEST_FIGURE);
}

/* What a process had when counting began, if that was not at its start. */
struct attachment {
    bool measured;
    int64_t age_ns;
    int64_t rss_bytes;
    int64_t anonymous_bytes; /* the part of that which no file or shared memory backs */
};
