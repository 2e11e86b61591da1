/* What stands around libunwind's DWARF decoder in place of the rest of libunwind.
 *
 * The decoder is linked in privately, and libunwind.syms points its imports here. It is left with
 * no lock, descriptor or system call, and keeps nothing from one use to the next, so a fork in the
 * middle harms nothing. One thread at a time may run it.
 */
#pragma once

#include "stats/basics.h"

#include <libunwind-x86_64.h>

_Static_assert(UNW_VERSION_MAJOR == 1 && (UNW_VERSION_MINOR == 6 || UNW_VERSION_MINOR == 8),
               "libunwind.syms and the sizes here are those of libunwind 1.6 and 1.8");

/* Takes back whatever memory the decoder was given. */
void libunwind_reset(void);

/* Exported by libunwind for its own remote front ends, but in none of its headers. */
int libunwind_search_table(unw_addr_space_t space, unw_word_t instruction, unw_dyn_info_t *table,
                           unw_proc_info_t *info, int wants_rules,
                           void *context) __asm__("_Ux86_64_dwarf_search_unwind_table");

/* The rest is called by the decoder. */
int libunwind_register(unw_cursor_t *cursor, unw_regnum_t number, unw_word_t *value, int write);
void *libunwind_take(void *kind);
void libunwind_give_back(void *kind, void *object);
void *libunwind_address_space(size_t count, size_t bytes);
int libunwind_no_information(void);
int libunwind_nothing(void);
