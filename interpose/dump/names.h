#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/sites.h"

/* Gives each location the function that its module's symbol table has for it. It needs the
 * demangler's stack. */
void locations_name(struct call_sites *sites, struct scratch *scratch);

/* The same on any stack, for the modules whose files the command may not find: those that are
 * deleted or in memory, and plugins. */
void locations_name_transient(struct call_sites *sites, struct scratch *scratch);
