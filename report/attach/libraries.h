/* The files that a running process has loaded: their symbols, and its threads' stacks. */
#pragma once

#include "report/attach/target.h"

#include <elfutils/libdwfl.h>

enum library_kind {
    LIBRARY_UNSORTED,
    LIBRARY_OTHER,
    LIBRARY_LIBC,
    LIBRARY_THREADS, /* apart from libc before glibc 2.34 */
    LIBRARY_LOADER,
    LIBRARY_ALLOCATOR, /* any other that defines malloc, the executable included */
    LIBRARY_PRELOADED, /* heaptally's two */
    LIBRARY_ATTACHED,
    LIBRARY_MUSL,
    LIBRARY_KERNELS,
    LIBRARY_KINDS,
};

struct libraries {
    const struct target *target;
    Dwfl *dwfl;
    Dwfl_Module *of_kind[LIBRARY_KINDS]; /* the one at the highest address, or NULL */
    bool executable_defines_malloc;
    bool can_walk;
};

/* Reads the list, or reads it again. `libraries` starts as zeroes with its target. */
bool libraries_read(struct libraries *libraries, GError **error);
void libraries_close(struct libraries *libraries);

enum library_kind library_kind_at(const struct libraries *libraries, uint64_t address);

/* The address of a symbol that it exports, or 0. `bytes` may be NULL. */
uint64_t library_symbol(Dwfl_Module *library, const char *name, uint64_t *bytes);

/* Where the process has cpu_facts.signal_return, or 0. */
uint64_t libraries_find_signal_return(const struct libraries *libraries);

/* Gives the addresses of a stopped thread's frames, innermost first, and returns their number. */
size_t libraries_walk(const struct libraries *libraries, pid_t thread, uint64_t *addresses,
                      size_t most);
