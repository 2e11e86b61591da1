/* The namespaces that dlmopen makes, each with a copy of libc of its own. */
#pragma once

#include "interpose/loader/objects.h"

/* The first is the program's own. The loader takes a table of versions for each object from calloc,
 * when it has mapped them all and bound none. No other array of its has this width. */
enum { MAX_NAMESPACES = 16, VERSION_ENTRY_BYTES = 24 };

struct other_namespace {
    size_t number; /* 0 before glibc 2.35, where its frames could not be found */
    struct object libc;
    bool is_bound;       /* its libc has been relocated, and may be in use */
    bool has_own_malloc; /* another object defines it first */
};

/* Finds the namespace that is being loaded into, unless that is the first or has no libc. The
 * caller is inside the loader, and so holds its lock. */
bool namespace_being_loaded(struct other_namespace *found);

/* Whether this function of its libc leads out of that libc. */
bool namespace_redirects(const struct other_namespace *space, const char *name);

/* The first libc does not learn of the threads that another starts, and nor would we. */
void namespaces_expect_threads(void);
