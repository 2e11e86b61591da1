/* The entry points through which a program maps memory. */
#pragma once

#include "interpose/loader/objects.h"
#include "interpose/platform/unwind_rule.h"

void mapping_calls_boot(const struct objects *objects);

/* Makes a system call for the program, as syscall does, and notes it if it is about mappings. */
long mapping_calls_pass_on(long number, const long arguments[6], struct caller caller);
