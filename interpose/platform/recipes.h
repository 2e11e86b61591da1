/* A file's unwind table, and the form in which its rows are given. This knows no processor. */
#pragma once

#include "interpose/platform/segments.h"

enum frame_register {
    OTHER_REGISTER, /* or a value that cannot be put in this form */
    STACK_POINTER,
    FRAME_POINTER,
    LINK_REGISTER,
};

enum { MAX_RECIPE_LOADS = 2 };

/* A value of the caller's, in terms of the frame. Take `base` and add offsets[0]; then for each
 * load, read the word at that address and add the next offset. */
struct recipe {
    enum frame_register base;
    size_t load_count;
    int32_t offsets[MAX_RECIPE_LOADS + 1];
};

struct caller_recipes {
    struct recipe sp;
    struct recipe fp;
    struct recipe address;
};

/* The start of .eh_frame_hdr as every linker writes it. A sorted table follows. */
struct table_header {
    uint8_t version_and_encodings[4];
    int32_t frames_offset;
    uint32_t entries;
};

/* Both are counted from the header. */
struct table_entry {
    int32_t code;
    int32_t description;
};
// clang-format off
#define SORTED_TABLE_SIGNATURE {1, 0x1b, 0x03, 0x3b}
// clang-format on

struct unwind_table {
    const struct segments *segments; /* all that it may read */
    const void *header;              /* .eh_frame_hdr, or NULL */
    /* As libunwind numbers them. */
    int program_counter;
    int stack_pointer;
    int frame_pointer;
    int link_register;       /* -1 where the processor has none */
    uint8_t needless_opcode; /* one without operands that libunwind may not know; or 0 */
};
