/* The first step of start-up, for the image. */
#pragma once

#include "interpose/loader/objects.h"

/* No other thread is in the shim. */
void boot(void);

/* Its steps that differ between the preloaded library and the attached one, each of which has its
 * own. The second is only for an image that can be measured. */
void boot_for_any_process(const struct objects *objects);
void boot_for_counting(const struct objects *objects);
