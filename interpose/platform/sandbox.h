/* Whether a system call may be made now.
 *
 * A seccomp filter was written without us in mind, and may kill the program for a call of ours. So
 * SYS first runs the rules of each filter that is known, and fails with -EPERM unless they allow
 * the call. An inherited filter cannot be read, so under one SYS makes only the calls of ordinary
 * programs. Code that copes with a failure need not ask.
 */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/host/filter_rules.h"

/* Before any other system call. With `scans_for_leaks`, the user has asked for rarer ones. */
void sandbox_boot(char *const *environment, bool scans_for_leaks);

/* Call before the filter is installed, with a copy that lasts, and withdraw it if that fails. NULL
 * rules stand for strict mode, or for any that could not be copied. */
struct known_filter {
    filter_rules rules;
    bool is_withdrawn;
    const struct known_filter *older;
};

void sandbox_add(struct known_filter *filter);
void sandbox_withdraw(struct known_filter *filter);

/* From now on every call is made as asked. */
void sandbox_forget_filters(void);

/* Whether this filter allows a call with these first two arguments. */
bool filter_allows(const struct known_filter *filter, long number, long first, long second);

/* Whether, with this filter too, all the calls that save a profile would be allowed. */
bool sandbox_would_allow_files(const struct known_filter *filter);

/* For work that is of no use without files, and had better make no system call at all. */
bool sandbox_allows_files(void);

/* Ask before a call that is not made through SYS, and before a rare one. */
bool sandbox_allows(long number, long first_argument);

/* The processor's counter, and so the precise clock, may be out of bounds too. */
INTERNAL extern bool sandbox_forbids_clock;
void sandbox_forbid_clock(void);

/* The next image cannot read the filters. If they might punish it for an ordinary call, this gives
 * the entry for its environment that tells it their rules; else NULL. */
const char *sandbox_entry_for_exec(void);
