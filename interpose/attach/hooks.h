/* Leading the program's calls to the gate, and back. The caller holds the loader's lock.
 *
 * A definition is changed in its library's symbol table, for whatever is bound later, and in every
 * import table that has it already.
 */
#pragma once

#include "interpose/loader/objects.h"

void hooks_install(const struct objects *objects);
void hooks_remove(const struct objects *objects);
