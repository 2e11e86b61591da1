/* Call sites in the record. */
#pragma once

#include "stats/record.h"

enum {
    MAX_MODULES = 1 << 12,
    MAX_LOCATIONS = 1 << 20,
    MAX_NODES = 1 << 23,
    MAX_SITES = 1 << 20,
    MAX_SAMPLES = 1 << 20,
    SITE_LANES = 1,
};

struct stored_module {
    int64_t unused;
};

struct stored_location {
    int64_t unused;
};

struct stored_node {
    int64_t unused;
};

struct stored_site {
    int64_t unused;
};

struct stored_sample {
    int64_t unused;
};

struct stored_lifetime {
    int64_t unused;
};

/* Fills in process->sites and process->lifetimes from a private copy of the record, whose site
 * tables are unchecked. The rest of `process` is complete; `phase_rows` gives each stored phase's
 * index in process->phases, or -1. False if the tables are damaged. */
bool sites_collect(const struct record *copy, const int32_t *phase_rows, struct scratch *scratch,
                   struct process *process);
