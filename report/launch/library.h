#pragma once

#include "report/errors.h"

/* The path of one of heaptally's libraries, sought beside the command and then in ../lib; or NULL.
 */
char *library_find(const char *name, GError **error);
