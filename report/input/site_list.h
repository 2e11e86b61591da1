#pragma once

#include "report/input/fields.h"

/* Builds call sites from the "sites" of a process that has no "call_tree", as when a script wrote
 * it. The error is as for read_fields. */
bool site_list_read(struct field_reader *reader, const json_t *object, struct call_sites *sites,
                    GError **error);
