#pragma once

#include "stats/profile/profile.h"
#include "stats/text/writer.h"

/* Over all processes. Nothing if they have no suppressions. */
void write_used_suppressions(struct writer *out, const struct profile *profile);
