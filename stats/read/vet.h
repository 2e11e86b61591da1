#pragma once

#include "stats/record/record.h"

/* Checks a copy, but for its site tables, since the program may have scribbled on the record. After
 * true, every index is in range, every name ends, and no sum can overflow.
 *
 * A copy that was not `steady` may refer to rows that were added just too late for it. Those
 * references are dropped instead.
 */
bool record_vet(struct record *copy, bool steady);
