/* Noticing that a program is started without the shim, as by `env -i` or sudo. The environment is
 * the program's to choose, so it is only told. */
#pragma once

#include "stats/basics.h"

/* Whether this image got the shim through LD_PRELOAD, and one with `environment` would not. */
bool preload_is_dropped(char *const *environment);

/* Says so before an exec, if the user waits for this program's figures and no launcher will. */
void preload_explain_drop(const char *path, bool is_root);
