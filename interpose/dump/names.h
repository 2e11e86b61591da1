#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/sites.h"

/* Gives each location the function that its module's symbol table has for it. It needs a stack of
 * DEMANGLER_STACK_BYTES. */
void locations_name(struct call_sites *sites, struct scratch *scratch);
