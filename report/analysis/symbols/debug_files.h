/* Finding the files that hold a binary's debug information. All return NULL if there is none. */
#pragma once

#include "report/analysis/symbols/elf_file.h"

/* Where files are sought: the root of the running process `pid` unless that is 0, and the absolute
 * folders of HEAPTALLY_DEBUG_PATH. Each may be a folder of debug files, or the root of an image. */
GStrv debug_folders_new(pid_t pid);

struct elf_file *debug_file_by_build_id(char *const *folders, const char *build_id);

/* By build id or by debug link, and last from a server. `path` is where the binary ran. */
struct elf_file *debug_file_of(char *const *folders, const struct elf_file *binary,
                               const char *path, const char *build_id);

/* What dwz has moved out of several debug files. `name` is set if `file` needs such a one. */
struct elf_file *shared_debug_file_of(char *const *folders, struct elf_file *file,
                                      const char **name);

/* The path with no symbolic links, or as it is. */
char *real_path_of(const char *path);
