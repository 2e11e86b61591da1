#include "stats/code/code_file.h"

#include <elf.h>
#include <string.h>

enum { MOST_HEADERS = 64, MOST_TAGS = 1024, MOST_RELOCATIONS = 1 << 18 };

static const struct piece *piece_at(struct code_file *file, uint64_t offset)
{
    offset -= offset % PIECE_BYTES;
    struct piece *piece = &file->pieces[hash_bits(offset / PIECE_BYTES, KEPT_PIECE_BITS)];
    if (piece->end != offset + PIECE_BYTES)
        piece->count = file->read(file->context, offset, piece->bytes, PIECE_BYTES);
    piece->end = offset + PIECE_BYTES;
    return piece;
}

/* What the file lacks reads as zeros. Returns whether it has the first byte. */
static bool read_offset(struct code_file *file, uint64_t offset, void *bytes, size_t count)
{
    size_t done = 0;
    while (done < count) {
        const struct piece *piece = piece_at(file, offset + done);
        size_t start = (offset + done) % PIECE_BYTES;
        if (start >= piece->count)
            break;
        size_t part = piece->count - start < count - done ? piece->count - start : count - done;
        memcpy((char *)bytes + done, piece->bytes + start, part);
        done += part;
    }
    if (done < count)
        memset((char *)bytes + done, 0, count - done);
    return done > 0;
}

static bool read_address(struct code_file *file, uint64_t address, void *bytes, size_t count)
{
    for (const struct segment *at = file->segments; at < file->segments + MOST_SEGMENTS; at++)
        if (address - at->address < at->bytes)
            return read_offset(file, at->offset + (address - at->address), bytes, count);
    memset(bytes, 0, count);
    return false;
}

bool code_file_open(struct code_file *file)
{
    Elf64_Ehdr elf;
    read_offset(file, 0, &elf, sizeof elf);
    if (memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    file->processor = elf.e_machine == EM_X86_64    ? &x86_64
                      : elf.e_machine == EM_AARCH64 ? &aarch64
                                                    : NULL;
    size_t count = 0;
    for (size_t i = 0; i < elf.e_phnum && i < MOST_HEADERS; i++) {
        Elf64_Phdr header;
        read_offset(file, elf.e_phoff + i * sizeof header, &header, sizeof header);
        if (header.p_type == PT_LOAD && count < MOST_SEGMENTS)
            file->segments[count++] =
                (struct segment){header.p_vaddr, header.p_filesz, header.p_offset};
        /* In a debug file these are empty. */
        if (header.p_type == PT_GNU_EH_FRAME && header.p_filesz > 0)
            file->unwind_index = header.p_vaddr;
        if (header.p_type == PT_DYNAMIC)
            file->dynamic = header.p_vaddr;
    }
    return file->processor && file->unwind_index && file->unwind_index < INT32_MAX;
}

void code_file_close(struct code_file *file)
{
    map_release(&file->imports);
}

bool code_file_decode(struct code_file *file, int64_t address, struct instruction *instruction)
{
    uint8_t code[LONGEST_INSTRUCTION];
    if (address < 0 || address > INT32_MAX ||
        !read_address(file, (uint64_t)address, code, sizeof code))
        return false;
    file->processor->decode(code, address, instruction);
    return instruction->length > 0;
}

/* In the one form that linkers write. Its numbers are distances from its start. */
struct unwind_index {
    uint8_t form[4];
    int32_t frames;
    uint32_t count;
};

struct unwind_entry {
    int32_t start;
    int32_t description;
};

/* With addresses of four bytes, as all but the large code model have. */
struct frame_description {
    uint32_t length;
    uint32_t common_part;
    int32_t start;
    uint32_t code_bytes;
};

struct extent code_file_function_at(struct code_file *file, int64_t address)
{
    int64_t origin = (int64_t)file->unwind_index;
    struct unwind_index index;
    read_address(file, file->unwind_index, &index, sizeof index);
    if (memcmp(index.form, "\x01\x1b\x03\x3b", sizeof index.form) != 0)
        return (struct extent){0};
    struct unwind_entry found = {0};
    for (uint64_t low = 0, high = index.count; low < high;) {
        uint64_t middle = (low + high) / 2;
        struct unwind_entry entry;
        read_address(file, file->unwind_index + sizeof index + middle * sizeof entry, &entry,
                     sizeof entry);
        if (origin + entry.start > address) {
            high = middle;
        } else {
            found = entry;
            low = middle + 1;
        }
    }
    struct frame_description description;
    read_address(file, (uint64_t)(origin + found.description), &description, sizeof description);
    struct extent function = {origin + found.start, origin + found.start + description.code_bytes};
    return found.description && address < function.end ? function : (struct extent){0};
}

static void note_imports(struct code_file *file, uint64_t table, uint64_t first, uint64_t bytes)
{
    Elf64_Rela relocation;
    for (uint64_t i = first; i < bytes / sizeof relocation && i - first < MOST_RELOCATIONS; i++) {
        read_address(file, table + i * sizeof relocation, &relocation, sizeof relocation);
        uint64_t type = ELF64_R_TYPE(relocation.r_info);
        bool fills_a_slot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                            type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
        if (fills_a_slot && relocation.r_offset && ELF64_R_SYM(relocation.r_info))
            map_put(&file->imports, relocation.r_offset, ELF64_R_SYM(relocation.r_info));
    }
}

static void read_imports(struct code_file *file)
{
    uint64_t values[DT_JMPREL + 1] = {0};
    uint64_t relative_count = 0;
    Elf64_Dyn tag = {.d_tag = DT_NEEDED};
    for (size_t i = 0; file->dynamic && i < MOST_TAGS && tag.d_tag != DT_NULL; i++) {
        read_address(file, file->dynamic + i * sizeof tag, &tag, sizeof tag);
        if ((uint64_t)tag.d_tag < COUNT_OF(values))
            values[tag.d_tag] = tag.d_un.d_val;
        else if (tag.d_tag == DT_RELACOUNT)
            relative_count = tag.d_un.d_val;
    }
    file->symbols = values[DT_SYMTAB];
    file->names = values[DT_STRTAB];
    file->imports.is_private = true;
    note_imports(file, values[DT_JMPREL], 0, values[DT_PLTRELSZ]);
    note_imports(file, values[DT_RELA], relative_count, values[DT_RELASZ]);
    file->has_read_imports = true;
}

struct import code_file_import(struct code_file *file, int64_t slot)
{
    struct import import = {0};
    if (slot > 0 && !file->has_read_imports)
        read_imports(file);
    uint64_t number = slot > 0 ? map_get(&file->imports, (uint64_t)slot) : 0;
    Elf64_Sym symbol;
    if (!number ||
        !read_address(file, file->symbols + number * sizeof symbol, &symbol, sizeof symbol))
        return import;
    read_address(file, file->names + symbol.st_name, import.name, sizeof import.name - 1);
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        import.definition = (int64_t)(symbol.st_value & INT32_MAX);
    return import;
}
