/* Each NAME_fuzz.c here is a libFuzzer target for one reader. scripts/sanitize runs them. */
#pragma once

#include "report/errors.h"
#include "stats/profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first zero. The caller frees it. */
char *text_of(const uint8_t *data, size_t size);

/* A descriptor at the start of a file that holds the input. */
int file_of(const uint8_t *data, size_t size);

void assert_no_controls(const char *text);

/* Whatever a reader accepts, every format must be able to show, and diff to compare. `choice` picks
 * the options, such as --at. */
void write_every_format(struct profile *profile, size_t choice, struct scratch *scratch);
