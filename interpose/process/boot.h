/* The first step of start-up, for the image. */
#pragma once

#include "interpose/loader/objects.h"

/* No other thread is in the shim. */
void boot(void);

/* Its steps that differ between the preloaded library and the attached one, each of which has its
 * own. */
void boot_before_heap(const struct objects *objects);
void boot_after_heap(const struct objects *objects);
