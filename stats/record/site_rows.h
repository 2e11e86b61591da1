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
    MAX_SITES = 1 << 20,
    MAX_SAMPLES = 1 << 24,
    /* Threads are spread over this many copies of each counter, so as not to fight over it. */
    SITE_LANES = 16,
    LIFETIME_BUCKETS = 13,
};

/* What a sampled block stands for. */
struct weight {
    int64_t blocks;
    int64_t bytes;
};

struct stored_module {
    int64_t file_bytes;
    int64_t modified_unix_ns;
    char build_id[136];
    char path[872];
};

struct stored_location {
    int64_t offset;
    uint32_t module; /* a link */
};

struct stored_node {
    uint32_t location;
    uint32_t caller; /* a link */
};

/* One stack in one phase and lane. All shared. */
struct stored_site {
    CACHE_LINE struct weight allocated;
    struct weight freed;
    int64_t peak_number; /* at_peak_bytes was live at that peak; later ones saw no change */
    int64_t at_peak_bytes;
    int64_t temporaries;
    int64_t short_lived_bytes;

    /* Variances, which stay 0 when every stack is taken. */
    int64_t allocations_variance;
    int64_t allocated_variance;
    int64_t live_variance;
    int64_t at_peak_variance;
    uint32_t node; /* a link */
    uint32_t phase;
};

/* A live block whose stack was taken. */
struct sample {
    uint32_t site;
    int64_t born_ns;
    struct weight weight;
};

struct stored_sample {
    struct sample sample;
    uintptr_t address; /* 0: vacant */
    uint32_t next;     /* a link: in its hash bucket, or among the vacant */
};

/* The blocks that one lane's threads freed, by age. All shared. */
struct stored_lifetime {
    CACHE_LINE struct weight freed[LIFETIME_BUCKETS];
};
