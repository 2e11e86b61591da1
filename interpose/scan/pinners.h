/* Finding the live blocks that keep free memory resident. It runs in a dump, in time that is linear
 * in the blocks, and takes no lock.
 *
 * The free bytes of a resident page are shared equally among the blocks that lie on it. An
 * allocator with slabs returns only whole ones, so a slab's empty pages go to all of its blocks.
 */
#pragma once

#include "interpose/scan/space.h"
#include "stats/read/collect.h"

/* NULL without memory. */
struct pinners *pinners_begin(struct space *space, struct recovered *collected,
                              struct scratch *scratch);

/* Takes the blocks that begin in some pages of an area. Calls go up through the address space. */
void pinners_search(struct pinners *pinners, const struct area *area, struct range pages);

/* Gives the call sites their shares, and returns all the bytes that are pinned. */
int64_t pinners_finish(struct pinners *pinners);

/* The allocator's headers before the blocks that were seen. */
int64_t pinners_header_bytes(const struct pinners *pinners);
