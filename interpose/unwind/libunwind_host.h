/* What stands around libunwind's DWARF decoder in place of the rest of libunwind.
 *
 * The decoder is linked in privately, and libunwind.syms points its imports here. It is left with
 * no lock, descriptor, system call or shared state that changes, so any thread may run it at any
 * time, and a fork in the middle harms nothing.
 */
#pragma once

#include "stats/basics.h"

#include <libunwind-x86_64.h>

_Static_assert(UNW_VERSION_MAJOR == 1 && UNW_VERSION_MINOR == 6,
               "libunwind.syms and the sizes here are those of libunwind 1.6");

/* Room for one description of a procedure, and for the rows that its table asks to remember. */
struct libunwind_pool {
    bool taken[4];
    uint64_t objects[4][24];
};

/* Gives the decoder its memory for this thread's next steps. */
void libunwind_lend(struct libunwind_pool *pool);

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
