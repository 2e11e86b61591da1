/* What `attach` shares with `detach`, as it may end with one. */
#pragma once

#include "report/attach/attachment.h"

#define TIMEOUT_OPTION                                                                       \
    "timeout", .kind = OPTION_TEXT, OPTION(timeout), .value_name = "TIME", .initial = "10s", \
               .help = "How long to wait for a thread to come to a safe point."

/* Blocks the signals that would interrupt it. Returns 0, or an exit status after saying why. */
int attach_plan_read(const char *pid_text, const char *timeout, struct attach_plan *plan);

/* Stops the counting, saves a profile in `folder` or else the one that the attach chose, and prints
 * its path. The process may have ended. */
bool detach_and_save(struct attach_plan *plan, const struct found_record *record,
                     const char *folder, bool is_quiet, GError **error);
