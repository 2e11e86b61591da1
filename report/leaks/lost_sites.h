#pragma once

#include "report/sites/site_options.h"
#include "stats/text/style.h"

/* Whether any bytes are lost that no suppression has set aside. */
bool has_losses(const struct profile *profile);

/* Ranks their call sites, or writes nothing. */
void lost_sites_write(struct writer *out, const struct profile *profile,
                      struct site_options options, struct text_style style);
