#pragma once

#include "report/input/fields.h"

/* Bounds on what a small file can make a report walk or spell out. */
enum { MAX_STACK_FRAMES = 4096, MAX_TREE_FRAMES = 100000000 };

/* Reads "call_tree" from the object of a process, or "sites" without it. The process's other
 * members must have been read: every index is checked. The error is as for read_fields. */
bool sites_read_json(struct field_reader *reader, const struct value *object,
                     struct process *process, GError **error);
