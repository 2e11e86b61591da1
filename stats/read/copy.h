/* A reader's private copy of a record. It stands still, so it can be checked once and then trusted,
 * and it can be brought up to date with the writers' own code. Free it with record_destroy. */
#pragma once

#include "stats/read/status.h"
#include "stats/record/record.h"

/* Copies a record of this process. Takes its lock, unless the caller may be holding it. */
enum record_status record_copy(struct record *record, bool may_lock, struct record **copy);

/* Copies the record open at `fd`, without waiting for its writers. */
enum record_status record_copy_file(int fd, enum record_part part, struct record **copy);

/* Reads just the header, and checks that it is one of ours. */
enum record_status record_read_header(int fd, struct record_header *header);
