/* The functions by which a block can be asked for. */
#pragma once

enum entry_point {
    ENTRY_MALLOC,
    ENTRY_CALLOC,
    ENTRY_REALLOC,
    ENTRY_POSIX_MEMALIGN,
    ENTRY_ALIGNED_ALLOC,
    ENTRY_MEMALIGN,
    ENTRY_VALLOC,
    ENTRY_PVALLOC,
    ENTRY_POINTS,
};

static const char *const entry_point_names[ENTRY_POINTS + 1] = {
    "malloc",        "calloc",   "realloc", "posix_memalign",
    "aligned_alloc", "memalign", "valloc",  "pvalloc",
};
