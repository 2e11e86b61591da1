/* Reading one profile file, which is untrusted. */
#pragma once

#include "report/input/fields.h"

#include <stdio.h>

#define MAX_PROFILE_BYTES GIB

/* Appends the file's processes to `processes`, an array of struct process. The error completes
 * "PATH ...". */
bool profile_read_json(struct field_reader *reader, FILE *file, GArray *processes, GError **error);
