/* The rows of the record's tables of call sites.
 *
 * A row is valid while still zeroed, and refers only to rows that were there before it, so a reader
 * may copy the tables while they grow. A "link" is a row plus one, or 0 for none.
 */
#pragma once

#include "stats/record/layout.h"

enum {
    MAX_FRAMES = 256, /* of a deeper stack, the innermost are kept */
    MAX_MODULES = 1 << 12,
    MAX_LOCATIONS = 1 << 20,
    MAX_NODES = 1 << 23,
    MAX_SHARES = 1 << 18,
    MAX_HOLDERS_IN_RECORD = 1 << 19,
    MAX_TRENDS = 1 << 16,
    MAX_SIGHTINGS = 1 << 12,
    MAX_SAMPLES = 1 << 24,
};

struct stored_module {
    int64_t file_bytes;
    int64_t modified_unix_ns;
    char build_id[136];
    char path[872];
};

#define LOCATION_OFFSET_LIMIT (UINT64_C(1) << 48)

struct stored_location {
    int64_t offset;
    uint32_t module;    /* a link; without one, the offset is an address in generated code */
    uint32_t map_bytes; /* for such code: the size of its perf map when it was first seen */
};

struct stored_node {
    uint32_t location;
    uint32_t caller; /* a link */
};

/* The sampled blocks of one site and phase that have one whole stack. Under the record's lock. */
struct stored_share {
    uint32_t site_stack; /* links */
    uint32_t stack;
    uint32_t phase;
    struct share_part {
        struct balance balance;
        int64_t temporaries;
        int64_t short_lived_bytes;
        int64_t at_peak_bytes; /* while the peak is set aside */
    } sampled, implied;        /* those blocks, and the others that they stand for */
};

/* The origins of one site and phase, for a census to sum them in. Under the record's lock. */
struct stored_holder {
    uint32_t stack; /* links */
    uint32_t trend;
    uint32_t phase;
    uint32_t exact_frames; /* of its first origin */
    int64_t bytes;
};

/* The low-water marks of one site, over all phases. Under the record's lock. */
struct stored_trend {
    uint32_t stack; /* a link */
    int64_t bytes;  /* working space of a census */
    int64_t latest_bytes;
    int64_t largest_fall_bytes; /* from one census to the next; it fades as the windows double */
    int64_t floor_bytes[TREND_WINDOWS];
};

/* A place where the program was seen: see stats/count/sightings.h. Under the record's lock. */
struct stored_sighting {
    int64_t first_ns;
    int64_t last_ns;
    int64_t peak_bytes;
    int64_t peak_since_ns; /* when the stay with that peak began */
    uint32_t stack;        /* a link */
};

/* A live block that was sampled. */
struct sample {
    uint32_t share;
    int64_t born_ns;
    struct amount weight; /* what it stands for, itself included */
};

struct stored_sample {
    struct sample sample;
    uintptr_t address; /* 0: vacant */
    uint32_t next;     /* a link: in its hash bucket, or among the vacant */
};
