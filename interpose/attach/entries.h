/* The functions that a running program's calls are led to. */
#pragma once

#include "interpose/attach/afresh.h"
#include "interpose/loader/next.h"

void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);
void sdallocx(void *block, size_t size, int flags);

// clang-format off
#define HEAP_ENTRIES(X) \
    X(malloc) X(calloc) X(realloc) X(free) X(memalign) X(aligned_alloc) X(posix_memalign) \
    X(valloc) X(pvalloc) X(free_sized) X(free_aligned_sized) \
    X(mallocx) X(rallocx) X(dallocx) X(sdallocx)
#define SYSTEM_ENTRIES(X) \
    X(mmap) X(munmap) X(mremap) X(mprotect) X(pkey_mprotect) X(madvise) X(brk) X(sbrk) \
    X(prctl) X(syscall)
// clang-format on

#define X(name) __typeof__(name) gated_##name; /* NOLINT(bugprone-macro-parentheses) */
HEAP_ENTRIES(X)
SYSTEM_ENTRIES(X)
#undef X

/* Where each passes a call that is not counted. */
INTERNAL extern struct originals {
#define X(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    HEAP_ENTRIES(X)
    SYSTEM_ENTRIES(X)
#undef X
} originals;
