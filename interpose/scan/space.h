/* The address space, divided by whose each part is. For a dump: it takes no lock and calls no
 * allocator. While other threads run, a part that they map meanwhile may be taken for the
 * program's. */
#pragma once

#include "interpose/platform/page_map.h"
#include "interpose/platform/range.h"
#include "stats/host/mappings.h"

enum owner {
    OWNER_PROGRAM, /* or an allocator library, whose memory looks like any other */
    OWNER_HEAPTALLY,
    OWNER_HEAP,     /* the allocator's blocks, live or free */
    OWNER_METADATA, /* jemalloc's tables */
    OWNER_STACK,    /* of a thread, also one that has ended */
    OWNERS,
};

/* Whole pages, within one mapping. */
struct area {
    uintptr_t start;
    uintptr_t end;
    enum owner owner;
    const struct mapping *mapping;
};

struct space {
    LIST(struct area) areas; /* by address */
    struct page_map pages;
};

/* Returns NULL if the kernel will not tell, or there is no memory. */
struct space *space_open(mapping_list mappings, struct scratch *scratch);
void space_close(struct space *space);

/* The first that ends above the address, or NULL. */
const struct area *space_area_from(const struct space *space, uintptr_t address);

/* NULL where nothing is mapped. */
const struct area *space_area_at(const struct space *space, uintptr_t address);

/* Where heaptally's own library is loaded. */
struct range space_of_library(void);
