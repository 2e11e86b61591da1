#pragma once

#include "interpose/loader/objects.h"

/* Has the loader call link_maps_before_free. */
void loader_free_watch(const struct objects *objects);
