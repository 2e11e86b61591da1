/* Finding the very file that a process had loaded. */
#pragma once

#include "report/analysis/symbols/elf_file.h"
#include "stats/figures.h"

struct binary_file {
    struct elf_file *file; /* NULL if there is none; it may be a debug file that stands in */
    int fd;
    char *path;  /* where it ran */
    char *fault; /* why it is not there, or NULL */
};

/* It is also sought among the files of the running process `pid`, unless that is 0. `folders` are
 * those of debug_folders_new. The caller owns all of the result. */
struct binary_file binary_file_find(const struct module_row *module, pid_t pid,
                                    char *const *folders);
