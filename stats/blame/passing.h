/* Finds the calls that only pass a size on: those of a function that asks for as much as its caller
 * says, and returns the block as it came. It reads machine code, so it needs no symbols. */
#pragma once

#include "stats/code/flow.h"
#include "stats/profile/sites.h"

/* Reads from the very build that was loaded. Returns how many bytes it read. */
typedef size_t module_reader(void *context, const struct module_row *module, uint64_t offset,
                             void *bytes, size_t count);

/* Set `read` and `context` in a zeroed one. It remembers its answers for other processes. */
struct passing_search {
    module_reader *read;
    void *context;

    struct scratch scratch;
    struct flow_reader flows;
    struct number_map files; /* by build */
    struct number_map calls; /* by build and offset */
};

/* Sets `passing` in the locations, which have their lines. */
void passing_find(struct passing_search *search, struct call_sites *sites);

/* Leaves it ready for use. */
void passing_search_release(struct passing_search *search);
