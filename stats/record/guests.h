/* Records in another process's file.
 *
 * A forked child that can make no file, under a filter or in a new root, takes room in the file
 * that it inherited. Whoever next lists or removes that file gives each such guest a name of its
 * own, as a hard link. From then on it is a record like any other.
 */
#pragma once

#include "stats/record/registry.h"

#define TENANCY_MAGIC UINT32_C(0x74736f68) /* "host" */

enum { TENANCY_OFFSET = 16, MOST_GUESTS = 1000 };

/* In each record's header. Offsets are in the file, and 0 stands for none. */
struct tenancy {
    /* These are of the file, and are used in its first record only. All shared. */
    uint32_t magic;
    uint32_t used_bytes; /* past the first window */
    uint32_t guests;
    uint32_t newest_guest;

    uint32_t older_guest;
    uint32_t needs_no_name; /* it has one, or has saved its profile */
    struct process_id id;   /* with its host's start, which may be earlier than its own */
};

/* Once the guest's record can be read. */
void guest_check_in(struct tenancy *host, struct tenancy *guest, uint32_t offset);

/* For the file of `entry`. */
void guests_give_names(int registry, const struct registry_entry *entry);
