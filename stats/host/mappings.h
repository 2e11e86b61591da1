/* The kernel's list of a process's mappings. Safe in a signal handler, and while other threads
 * map and unmap. */
#pragma once

#include "stats/host/scratch.h"

#include <sys/types.h>

enum mapping_kind {
    MAPPING_ANONYMOUS,
    MAPPING_BREAK,
    MAPPING_FIRST_STACK,
    MAPPING_FILE,
    MAPPING_DEVICE, /* or the kernel's own: even reading it may have effects */
};

struct mapping {
    uintptr_t start;
    uintptr_t end;
    uintptr_t offset; /* in its file */
    const char *name; /* a path, a word in brackets, or ""; a file's mappings share it */
    enum mapping_kind kind;
    bool readable;
    bool writable;
    bool executable;
    bool shared;
    int64_t rss_bytes;
    int64_t swapped_bytes;

    /* Parts of rss_bytes, once stats/resident/ has found them. */
    int64_t mapped_bytes; /* by a call site of the program's */
    int64_t named_bytes;  /* in one of the profile's regions */
};

/* Whether an allocator may have taken it from the kernel. */
static inline bool mapping_may_be_heap(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_BREAK;
}

static inline bool mapping_is_all_resident(const struct mapping *mapping)
{
    return mapping->rss_bytes == (int64_t)(mapping->end - mapping->start);
}

typedef LIST(struct mapping) mapping_list;

/* Lists the mappings by address, for which the kernel looks at every resident page. False without
 * /proc, a descriptor or memory. Pid 0 is the caller. */
bool mappings_read(pid_t pid, mapping_list *mappings, struct scratch *scratch);

/* The same with no resident or swapped bytes, for which the kernel reads no page tables. */
bool mappings_list(pid_t pid, mapping_list *mappings, struct scratch *scratch);
