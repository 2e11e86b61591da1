/* The memory under a record: a sparse file in shared memory, or private pages when that fails.
 *
 * No descriptor is kept, so the record can grow after setuid, chroot or closefrom. No store into it
 * can raise SIGBUS. The caller serialises calls.
 */
#pragma once

#include "stats/host/scratch.h"
#include "stats/record/guests.h"

enum { MAX_WINDOWS = 32 };

/* Zeroed, it gives private memory. */
struct backing {
    struct scratch private_memory;
    bool is_shared; /* everything given out so far is in the file */
    size_t file_bytes;
    struct tenancy *host; /* of the file's first record */
    /* Mapped stretches of the file, in order. Only the last is still being given out. */
    struct window {
        char *start;
        size_t offset;
        size_t bytes;
    } windows[MAX_WINDOWS];
    size_t window_count;
    size_t used_bytes; /* of the last window */
    size_t committed_bytes;
    size_t committed_windows;         /* so many of the first are committed throughout */
    bool (*may_commit)(size_t bytes); /* asked now and then for that much more of the file */
};

/* Sizes the empty file at `fd` and maps its start. On failure the backing stays private. */
void backing_attach(struct backing *backing, int fd, bool (*may_commit)(size_t bytes));

/* Takes room in the file of a forked child's parent, which must stay mapped and give out no more.
 */
void backing_attach_as_guest(struct backing *backing, const struct backing *parent);

/* Reserves zeroed bytes, aligned to a cache line, and says where in the file they are.
 * NULL without memory. */
void *backing_reserve(struct backing *backing, size_t bytes, uint32_t *offset);

/* Makes bytes usable. Each reservation is committed in order from its start, and each byte once.
 * Its first bytes are committed before the next reservation is made. */
bool backing_commit(struct backing *backing, void *start, size_t bytes);

/* For when pages can no longer be committed, as under some filters: commits so many more now. */
void backing_commit_ahead(struct backing *backing, size_t bytes);

/* For a forked child: what it writes from now on stays its own. */
void backing_make_private(struct backing *backing);

void backing_release(struct backing *backing);
