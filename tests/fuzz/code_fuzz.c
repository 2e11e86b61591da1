/* The input is the one function of a library, and then what overwrites that library's headers. */
#include "stats/code/flow.h"
#include "tests/fuzz/fuzz.h"

#include <elf.h>

enum { CODE_BYTES = 192, JUDGED_BYTES = 24 };

struct library {
    Elf64_Ehdr elf;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[3];
    int32_t unwind_index[5];
    int32_t description[4];
    uint8_t code[CODE_BYTES];
};

#define AT(member) offsetof(struct library, member)

static size_t read_library(void *library, uint64_t offset, void *bytes, size_t count)
{
    if (offset >= sizeof(struct library))
        return 0;
    count = MIN(count, sizeof(struct library) - offset);
    memcpy(bytes, (char *)library + offset, count);
    return count;
}

static void read_all(struct library *library)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct flow_reader reader = {.scratch = &scratch};
    struct code_file file = {read_library, .context = library};
    bool is_open = code_file_open(&file);
    for (int64_t at = AT(code); is_open && at < (int64_t)(AT(code) + JUDGED_BYTES); at += 2) {
        flow_through_call(&reader, &file, at);
        result_use_at(&file, at);
    }
    code_file_close(&file);
    flow_reader_release(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct library library = {
        {{ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
         .e_machine = size % 2 ? EM_AARCH64 : EM_X86_64,
         .e_phoff = AT(segments),
         .e_phnum = 3},
        {{PT_LOAD, .p_filesz = sizeof library},
         {PT_DYNAMIC, .p_vaddr = AT(dynamic)},
         {PT_GNU_EH_FRAME, .p_vaddr = AT(unwind_index), .p_filesz = 1}},
        {{DT_JMPREL, {AT(code)}}, {DT_PLTRELSZ, {CODE_BYTES}}},
        {0x3b031b01, 0, 1, AT(code) - AT(unwind_index), AT(description) - AT(unwind_index)},
        .description[3] = CODE_BYTES};
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)&library)[(AT(code) + i) % sizeof library] ^= data[i];
    read_all(&library);
    return 0;
}
