/* An ELF file's sections, however they are compressed, and libdw's view of some of them.
 *
 * libdw would unpack every debug section, though names need few, and before version 0.189 it knows
 * no zstd. So it is given sections that are ready.
 */
#pragma once

#include "stats/basics.h"

#include <elfutils/libdw.h>
#include <glib.h>

struct bytes {
    uint8_t *start; /* writing changes only our copy */
    size_t count;
};

struct elf_file {
    Elf *elf;
    char *path;
    GPtrArray *unpacked;
    bool has_unreadable_section; /* of those that were asked for */
};

/* Returns -1 for anything but a regular file, with errno 0 if there is something else. */
int open_regular(const char *path);

/* Both return NULL unless it is an ELF file, and keep no descriptor. */
struct elf_file *elf_file_read(int fd, const char *path);
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);

typedef struct elf_file ElfFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

/* `wanted` is in hex, and may be only the start of a very long one. */
bool elf_file_has_build_id(const struct elf_file *file, const char *wanted);
char *hex_of(const void *bytes, size_t count);

bool elf_file_has_section(const struct elf_file *file, const char *name);

/* The last section of that name, or no bytes. They last as long as the file. */
struct bytes elf_file_section(struct elf_file *file, const char *name);

enum { MAX_VIEW_SECTIONS = 9 };

struct named_bytes {
    const char *name;
    struct bytes bytes;
};

/* DWARF that consists of these sections, or NULL. End it before the file. */
Dwarf *dwarf_view_begin(const struct elf_file *file, const struct named_bytes *sections,
                        size_t count);
void dwarf_view_end(Dwarf *view);
