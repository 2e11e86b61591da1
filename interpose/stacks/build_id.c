#include "interpose/stacks/build_id.h"

#include "stats/text/writer.h"

#include <elf.h>
#include <string.h>

struct range build_id_in(struct range notes, size_t alignment)
{
    alignment = alignment == 8 ? 8 : 4;
    struct gnu_note {
        Elf64_Nhdr header;
        char name[sizeof ELF_NOTE_GNU];
    };
    while (notes.start + sizeof(struct gnu_note) <= notes.end) {
        const struct gnu_note note = *(const struct gnu_note *)notes.start;
        uintptr_t start =
            round_up(notes.start + sizeof note.header + note.header.n_namesz, alignment);
        struct range id = {start, start + note.header.n_descsz};
        if (id.end <= notes.end && note.header.n_type == NT_GNU_BUILD_ID &&
            note.header.n_descsz <= MAX_BUILD_ID_BYTES &&
            memcmp(note.name, ELF_NOTE_GNU, sizeof note.name) == 0)
            return id;
        notes.start = round_up(id.end, alignment);
    }
    return (struct range){0};
}

void build_id_spell(struct range bytes, char text[BUILD_ID_TEXT_BYTES])
{
    struct writer out = writer_to_text(text, BUILD_ID_TEXT_BYTES);
    for (const uint8_t *byte = (const uint8_t *)bytes.start; (uintptr_t)byte < bytes.end; byte++)
        write_format(&out, "%02x", *byte);
}
