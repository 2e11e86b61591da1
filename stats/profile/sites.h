/* The call sites of a profile. Stacks share their outer parts in a tree, and each distinct return
 * address is named once, because a compiler has hundreds of thousands of deep stacks.
 */
#pragma once

#include "stats/cost.h"
#include "stats/figures.h"

enum { NO_NODE = -1, NO_MODULE = -1, NO_PHASE = -1 };

struct source_line {
    const char *function; /* demangled, in full */
    const char *file;
    int64_t line;
    /* May be NULL. Other functions that have this very code, if any of them may be the one called.
     */
    const char *folded_with;
    bool is_typed_as_allocator; /* of an inlined function; it is not saved */
};

enum { MOST_PASSING_LINES = 31 };

struct location_row {
    int64_t module;                 /* an index, or NO_MODULE for code in no file */
    int64_t offset;                 /* the return address, less the module's load bias */
    LIST(struct source_line) lines; /* innermost inline first; empty until it is resolved */
    /* A bit for each line, or one if there is none: its function only passes a size on here. */
    int64_t passing;
    int64_t map_bytes; /* see struct stored_location; it is not saved */
};

struct node_row {
    int32_t location;
    int32_t caller; /* an earlier node, or NO_NODE */
};

/* One stack in one phase. */
struct site_row {
    int64_t node;  /* the caller of the allocator; NO_NODE for "other" and inherited blocks */
    int64_t phase; /* an index into the process's phases, or NO_PHASE if the file did not say */
    /* The figures are exact for a stack cut to this many nodes, and how they divide among deeper
     * stacks is an estimate. 0: they are exact for the whole stack. */
    int64_t exact_frames;
    struct cost cost;
    int64_t temporaries;       /* freed before that thread's next allocation */
    int64_t short_lived_bytes; /* freed within a millisecond */
    int64_t lost_blocks;       /* from the leak scan */
    int64_t lost_bytes;
    /* Standard errors of that division; add their squares. With only one stack seen they are 0,
     * and its deeper frames are presumed. */
    int64_t allocations_error;
    int64_t allocated_bytes_error;
    int64_t live_bytes_error;
    int64_t at_peak_bytes_error;
    int64_t pinned_bytes;   /* its share of the free bytes in the pages that its blocks keep */
    int64_t resident_bytes; /* of a mapped site's live bytes */
    int64_t shared_bytes;   /* the part of those that is shared memory */
    /* What it has gained in a rise that still goes on, and the rate of late. 0 for any other. */
    int64_t growth_bytes;
    int64_t growth_bytes_per_hour;
    int64_t at_moment_bytes; /* live at the moment that the command has chosen */
    int64_t at_moment_bytes_error;
};

/* A block of no bytes takes memory too. As in LeakSanitizer, it weighs one. */
static inline int64_t lost_weight(const struct site_row *row)
{
    return larger(row->lost_bytes, row->lost_blocks);
}

/* What one stack's blocks of one phase held at a moment. `node` and `phase` are a site_row's. */
struct holding {
    int64_t node;
    int64_t phase;
    int64_t bytes;
    int64_t exact_frames; /* these two as in a site_row */
    int64_t error;
};

/* The largest holders of the heap at one moment. They and other_bytes add up to live_bytes. */
struct moment_row {
    int kind;          /* enum moment_kind */
    int64_t number;    /* of an epoch, or a peak's rank from 1 */
    const char *phase; /* whose own peak it is */
    int64_t time_ns;
    int64_t until_ns; /* the heap stood still from time_ns to then */
    int64_t live_bytes;
    int64_t other_bytes;
    LIST(struct holding) holdings;
};

/* What --at came to in one process. */
struct chosen_moment {
    bool measured;
    bool is_nearest; /* the one that was asked for was not kept */
    const char *asked;
    struct moment_row moment;
};

/* When the program was under the outermost frames of some stacks, and the heap's high meanwhile. */
struct sighting_row {
    int64_t node;
    int64_t first_ns;
    int64_t last_ns;
    int64_t peak_bytes;
    int64_t peak_since_ns; /* when the stay with that peak began */
};

/* One of the parts of a program that run one after another, ready to print. */
struct stage_row {
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    int64_t peak_bytes;
    bool is_inner; /* a part of the outer one before it */
};

/* A function that has much of some figure, such as the peak, ready to print. */
struct holder_row {
    const char *function;
    const char *place; /* "file:line", or the module */
    int64_t bytes;
    int64_t error;
    int64_t bytes_per_hour; /* of one that keeps rising */
    const char *advice;     /* NULL, or how to name the function of a script that is behind it */
    int64_t whole_bytes;    /* what all holders had, listed or not */
    bool estimated;
};

/* The function that pins most, ready to print. */
struct first_pinner {
    const char *function; /* NULL until it is found */
    const char *place;
    int64_t pinned_bytes;
    int64_t live_bytes;
    bool estimated;
};

typedef LIST(struct holder_row) holder_list;

enum { SUMMARY_HOLDERS = 3 };

/* A function, a file or a runtime's pool that holds much of a part of resident memory. */
struct resident_holder {
    int part; /* enum resident_part_id */
    const char *name;
    int64_t bytes;
};

struct call_sites {
    int mode;             /* enum stacks_mode */
    int64_t sample_bytes; /* the longest mean distance between samples that was used */
    bool only_sampled;    /* from release 0.2.0: every row is an estimate, at every depth */
    bool resolved;        /* the command has looked the locations up */
    bool is_one_of_many;  /* so its file is kept short */
    LIST(struct module_row) modules;
    LIST(struct location_row) locations;
    LIST(struct node_row) nodes;
    LIST(struct site_row) rows;
    /* Of mapped memory: allocations are calls, blocks are ranges, and the peak is the mapped one.
     * All are exact. What came through fork has NO_NODE and NO_PHASE. */
    LIST(struct site_row) mapped_rows;
    LIST(struct sighting_row) sightings;
    LIST(struct moment_row) moments; /* in order of time */
    struct chosen_moment chosen; /* what the rows' at_moment_bytes are of; it is not read back */
    holder_list holders;         /* for the summary; derived, and not saved */
    holder_list mapped_holders;  /* likewise */
    holder_list growers;         /* likewise */
    struct first_pinner first_pinner;              /* likewise */
    LIST(struct stage_row) stages;                 /* likewise; in order of time */
    LIST(struct resident_holder) resident_holders; /* likewise; the largest first */

    /* For a snapshot's own summary: whose live bytes changed most since this snapshot, or 0. */
    int64_t changed_since;
    holder_list changes;
};

/* The same stacks, with the rows of mapped memory in place of the heap's. */
static inline struct call_sites mapped_sites_of(const struct call_sites *sites)
{
    struct call_sites mapped = *sites;
    mapped.rows.rows = sites->mapped_rows.rows;
    mapped.rows.count = sites->mapped_rows.count;
    mapped.mode = sites->mode == STACKS_NONE ? STACKS_NONE : STACKS_ALL;
    mapped.only_sampled = false;
    return mapped;
}
