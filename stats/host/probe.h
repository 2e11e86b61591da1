/* Having the kernel touch a page, which fails where our own access would raise SIGSEGV or SIGBUS.
 * The calls are those that even strict sandboxes allow. */
#pragma once

#include "stats/basics.h"

/* Asks about the page of `address`. */
bool is_readable(uintptr_t address);

/* For a word that is 0, and that nobody else uses yet. It stays 0. */
bool probe_write(uint64_t *word);
