/* Running a seccomp filter's rules as the kernel would. */
#pragma once

#include "stats/basics.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

typedef LIST(const struct sock_filter) filter_rules;

/* False if the kernel is sure to refuse them. */
bool rules_are_valid(filter_rules rules);

/* For valid rules: a SECCOMP_RET_ action, without its data. */
uint32_t rules_judge(filter_rules rules, const struct seccomp_data *call);
