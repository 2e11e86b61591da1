/* The JSON form of stats/profile/sites.h, for its writer and its reader.
 *
 * "sites" spells stacks out, for scripts. A compiler has too many for that, so it is bounded, and
 * "call_tree" holds everything compactly. Its nodes and rows are lists of strings, which parse many
 * times faster than as many JSON numbers: each entry is integers between spaces, without the zeros
 * at its end, and then ';'.
 */
#pragma once

#include "stats/text/schema.h"

/* The words for enum stacks_mode. */
extern const char *const stacks_mode_names[];

/* Members of the process, for struct call_sites. */
extern const struct field stacks_fields[];

/* One more member, the opposite of `only_sampled`. Release 0.2.0 did not write it. */
#define EXACT_SITES_KEY "exact_sites"

/* Members of "call_tree", for struct call_sites, beside "nodes" and "rows". */
extern const struct field call_tree_fields[];

extern const struct field source_line_fields[];

/* The figures of a site_row, in the order in which they follow its node and phase in "rows". */
extern const struct field site_fields[];

/* The words for enum moment_kind. */
extern const char *const moment_kind_names[];

/* Members of each of "moments", beside "holdings", whose entries are those of a struct holding. */
extern const struct field moment_fields[];
enum { HOLDING_COLUMNS = 5 };

/* An entry of "nodes" is its location, and how many nodes back its caller is (0 for none). */
enum { NODE_COLUMNS = 2, SITE_KEY_COLUMNS = 2, SITE_FIGURES = 17 };
enum { SITE_COLUMNS = SITE_KEY_COLUMNS + SITE_FIGURES };

/* The figure that site_fields[index] describes. */
static inline int64_t *site_figure(const struct site_row *row, size_t index)
{
    return (int64_t *)((char *)row + site_fields[index].offset);
}
