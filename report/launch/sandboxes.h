/* A descendant with a /dev/shm of its own takes its records with it when it ends. So a launcher
 * holds each such folder open, for as long as it is in use or has a record to save. */
#pragma once

#include "report/input/records.h"

/* Brings a list of those folders up to date. */
void sandboxes_find(GPtrArray *folders);

/* As records_list, with the records in them too. */
GArray *sandboxes_records(const GPtrArray *folders);
