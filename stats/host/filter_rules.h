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

/* Tells a shim the filters that it starts under, each as rules_spell writes it. */
#define FILTERS_VARIABLE "HEAPTALLY_FILTERS"

/* Writes two letters from 'a' on for each byte, and then a comma. Returns the end. */
char *rules_spell(filter_rules rules, char *text);

static inline size_t rules_spelt_bytes(filter_rules rules)
{
    return 2 * rules.count * sizeof *rules.rows + 1;
}
