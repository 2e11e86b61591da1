/* The tables of phases, arenas and tags, which share their columns. Rows with nothing in them are
 * left out. Past `most_rows` the lightest fold into one, so that a table still adds up.
 */
#pragma once

#include "stats/text/page.h"

void write_phase_table(const struct page *page, size_t most_rows);
void write_arena_table(const struct page *page, size_t most_rows);
void write_tag_table(const struct page *page, size_t most_rows);
