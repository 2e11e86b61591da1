/* The sections of a loaded module, read from its file or its debug file. Nothing is mapped, since a
 * file that is cut meanwhile would then raise SIGBUS, and nothing in it is trusted. */
#pragma once

#include "stats/figures.h"

#include <elf.h>

struct elf_file {
    int fd; /* negative if there is none; else the caller closes it */
    Elf64_Ehdr header;
};

/* The very build that was loaded. */
struct elf_file elf_file_open_loaded(const struct module_row *module);

/* Its debug file, which has the same build id. `loaded` may say where that is. */
struct elf_file elf_file_open_debug(const struct module_row *module, const struct elf_file *loaded);

/* Each gives a section of the type SHT_NULL if there is none. */
Elf64_Shdr elf_section_at(const struct elf_file *file, size_t index);
Elf64_Shdr elf_section_of_type(const struct elf_file *file, uint32_t type);
Elf64_Shdr elf_section_named(const struct elf_file *file, const char *name);

/* Returns how many whole items it read. */
size_t elf_read(int fd, uint64_t offset, void *items, size_t count, size_t item_bytes);
