/* Those of LeakSanitizer's options that say what a leak is. The others are passed over. */
#pragma once

#include "stats/basics.h"

#include <limits.h>

#define LSAN_VARIABLE "LSAN_OPTIONS"

/* The command's --suppressions, for the checks that a program asks for: a path on each line. */
#define SUPPRESSIONS_VARIABLE "HEAPTALLY_SUPPRESSION_FILES"

struct lsan_options {
    bool detect_leaks;
    bool leak_check_at_exit;
    bool use_globals;
    bool use_stacks;
    bool use_tls;
    bool use_registers;
    bool use_root_regions;
    bool use_unaligned;
    char suppressions[PATH_MAX];
};

void lsan_options_reset(struct lsan_options *options);

/* Changes the options that the text, which may be NULL, sets. False at the first malformed one. */
bool lsan_options_parse(struct lsan_options *options, const char *text);
