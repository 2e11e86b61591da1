/* Numbers as people type them. Each parser returns NULL, or why it refuses the text, as words that
 * complete "'TEXT' ...". Blanks around a number are ignored, and none is negative.
 */
#pragma once

#include "stats/basics.h"

/* 1500, 1,500 or 1_500. */
const char *count_parse(const char *text, int64_t *count);

/* Bytes, or a number and a unit in any letter case. As in coreutils, k, M, G and T and KiB to TiB
 * are powers of 1024, while kB to TB are powers of 1000. A part of a byte is dropped. */
const char *size_parse(const char *text, int64_t *bytes);

/* Compares ASCII words without regard to case or locale. */
bool same_word(const char *a, const char *b);
