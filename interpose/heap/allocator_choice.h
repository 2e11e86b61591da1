#pragma once

#include "interpose/loader/objects.h"
#include "stats/settings/settings.h"

/* Chooses the allocator and starts it. Unless `measures`, it is the native one. */
void allocator_boot(const struct objects *objects, enum allocator_choice choice, bool measures);
