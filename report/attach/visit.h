/* Putting a request to heaptally's library in a running process, and loading it there if need be.
 */
#pragma once

#include "report/attach/libraries.h"
#include "stats/settings/attach_request.h"

struct visit {
    struct libraries *libraries;
    struct attach_request request; /* all but `start` */
    char *const *arguments;        /* these two end with NULL */
    char *const *environment;
    int64_t patience_us;
    int64_t longest_stop_us;
    GHashTable *unsafe_sleeps; /* visit_process's own */
};

/* Waits for a thread that is at a safe point, and borrows it. The caller has blocked the signals in
 * `interruptions`, and a pending one ends the wait. Then, or if no such point comes, nothing has
 * changed. True means that the request has its answer. */
bool visit_process(struct visit *visit, GError **error);
