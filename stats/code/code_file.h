/* The code of an executable or library, and where its functions and imports are. It needs no
 * symbol table, and trusts nothing in the file. Addresses are as linked. */
#pragma once

#include "stats/code/instruction.h"
#include "stats/host/number_map.h"

/* Returns how many bytes it read. */
typedef size_t file_reader(void *context, uint64_t offset, void *bytes, size_t count);

enum { MOST_SEGMENTS = 8, KEPT_PIECE_BITS = 7, PIECE_BYTES = 512 };

/* Set `read` and `context` in a zeroed one, and open it. */
struct code_file {
    file_reader *read;
    void *context;

    const struct processor *processor;
    struct segment {
        uint64_t address;
        uint64_t bytes;
        uint64_t offset;
    } segments[MOST_SEGMENTS];
    uint64_t unwind_index; /* .eh_frame_hdr */
    uint64_t dynamic;
    uint64_t symbols;
    uint64_t names;
    bool has_read_imports;
    struct number_map imports; /* from a slot's address to its symbol's number */
    struct piece {
        uint64_t end; /* the offset after it; 0 until it is read */
        size_t count;
        uint8_t bytes[PIECE_BYTES];
    } pieces[1 << KEPT_PIECE_BITS];
};

/* False if it has no code for a processor that is known. Close it either way. */
bool code_file_open(struct code_file *file);
void code_file_close(struct code_file *file);

/* False if there is none at the address. */
bool code_file_decode(struct code_file *file, int64_t address, struct instruction *instruction);

struct extent {
    int64_t start;
    int64_t end;
};

/* The function that the unwind tables have at the address. Empty if there is none. */
struct extent code_file_function_at(struct code_file *file, int64_t address);

struct import {
    char name[64];      /* cut to fit; "" if there is no such symbol */
    int64_t definition; /* where the file itself has it, or 0 */
};

/* The symbol whose address the loader puts in a slot. */
struct import code_file_import(struct code_file *file, int64_t slot);
