/* The executable and its libraries, as the loader has them, without taking the loader's lock. */
#pragma once

#include "interpose/platform/linkage.h"
#include "interpose/platform/segments.h"
#include "stats/figures.h"
#include "stats/host/scratch.h"

#include <link.h>

/* Where a module's dynamic symbols lie in memory. */
struct exports {
    struct range symbols;
    struct range names;
};

/* One file at one address. It outlives dlclose, and only `watched_at` changes. */
struct module {
    struct module_row file;
    struct segments segments;
    const void *unwind_table; /* .eh_frame_hdr, or NULL */
    bool permanent;           /* it came with the program, and cannot be unloaded */

    const char *loaded_as;
    uintptr_t first_address;
    struct range mapping; /* of one segment */
    struct exports exports;
    bool has_copied_exports; /* they outlast it */
    const uint8_t *mark_at;  /* its build id, if that is in its first page */
    uint8_t mark[16];
    uintptr_t watched_at; /* an address in it, while its going must be noticed */
    const struct module *older;
};

/* Notes which modules are permanent. Call it before the program's first allocation returns, since
 * dlopen allocates before it loads. Returns an address in the executable. */
uintptr_t modules_start(void);

/* The module that holds `address` now, or NULL. The caller must be sure that it stays loaded, as
 * when the address is on its own stack. One thread at a time. */
const struct module *module_at(uintptr_t address, struct scratch *memory);

/* The latest module that a profile's row stands for, or NULL. Any thread may ask. */
const struct module *module_of_row(const struct module_row *row);

/* Whether it is loaded from a file that has no name any more, or never had. `link` gets a path to
 * that file, which only root may open. */
enum { MODULE_LINK_BYTES = 64 };
bool module_is_nameless(const struct module *module, char link[MODULE_LINK_BYTES]);

/* Whether `address` lies in `module` now, or in no module if that is NULL. Any thread may ask. */
bool module_is_at(const struct module *module, uintptr_t address);

/* False if each module with that path has gone. Any thread may ask. */
bool module_is_loaded(const char *path);

/* The loader allocates before it maps a library, and so before one can take another's addresses.
 * Call modules_notice_unloads for each such allocation. If a watched module has gone, that moves
 * module_unloads on and calls `notify`. */
INTERNAL extern int64_t module_unloads;
bool module_is_loader(const struct module *module);
void module_watch(const struct module *module, uintptr_t address);
void modules_notice_unloads(void (*notify)(void));
