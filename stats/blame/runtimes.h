/* The pools that language runtimes and databases map for themselves. Their call sites mean nothing
 * to a user, so they go by what they hold, and by the setting that governs them. */
#pragma once

#include "stats/blame/site.h"

/* The name of the pool that a site of mapped memory is part of, or NULL. */
const char *runtime_pool_of(const struct site *site);

/* The same, but a script that takes Python's small objects says more than their name. */
const char *runtime_pool_for_summary(const struct site *site);

/* If the site is blamed on an interpreter: how to run that so that its functions are named. */
const char *runtime_advice_for(const struct site *site);
