/* The durable form of a profile. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/text/writer.h"

/* "sites" spells out no more frames than this. The costliest stacks come first, and one last row
 * with "rest" takes the others, so that the list still adds up. Frames with no names yet are of
 * little use, and the program waits while they are written. And in a large run the lists would be
 * most of the bytes. */
enum { MAX_LISTED_FRAMES = 20000, MAX_BRIEFLY_LISTED_FRAMES = 2000 };

void profile_write_json(struct writer *out, const struct profile *profile, struct scratch *scratch);
