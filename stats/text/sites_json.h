#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/sites.h"
#include "stats/text/json.h"

/* "sites" spells out no more frames than this. The costliest stacks come first, and one last row
 * with "rest" takes the others, so that the list still adds up. Frames with no names yet are of
 * little use, and the program waits while they are written. */
enum { MAX_LISTED_FRAMES = 20000, MAX_UNRESOLVED_FRAMES = 2000 };

/* Writes the members that sites_schema.h describes into the open object of a process. */
void sites_write_json(struct json_writer *json, const struct call_sites *sites,
                      struct scratch *scratch);
