/* Finding the live blocks that keep free memory resident. It takes time that is linear in the
 * blocks, and is safe in a signal handler.
 *
 * The free bytes of a resident page are shared equally among the blocks that lie on it. An
 * allocator with slabs returns only whole ones, so a slab's empty pages go to all of its blocks.
 */
#pragma once

#include "stats/host/mappings.h"
#include "stats/host/page_window.h"
#include "stats/read/collect.h"
#include "stats/record/stamp.h"

/* NULL without memory. */
struct pinners *pinners_begin(struct page_map *pages, struct recovered *collected,
                              struct scratch *scratch);

/* Takes the live blocks in order of address; those of a full slab may be left out. `class_bytes` is
 * as from kind_class_bytes. */
void pinners_add(struct pinners *pinners, const struct mapping *mapping, uintptr_t address,
                 struct stamp stamp, size_t class_bytes);

/* Gives the call sites their shares, and returns all the bytes that are pinned. Those are no more
 * than the heap has resident, though the page tables also show the page of zeroes, and a huge page
 * formed since. */
int64_t pinners_finish(struct pinners *pinners, int64_t most_bytes);

/* The allocator's headers before the blocks that were seen. */
int64_t pinners_header_bytes(const struct pinners *pinners);
