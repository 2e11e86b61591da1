/* Why a program cannot be measured, judged from its file. */
#pragma once

#include "stats/basics.h"

/* Completes "PROGRAM was not measured: ...". The caller frees the text. NULL when the file shows no
 * cause. A script is judged by its interpreter. */
char *obstacle_of(const char *path);

/* Whether its dynamic loader is one that would complain of the shim, or refuse to start. */
bool has_foreign_loader(const char *path);
