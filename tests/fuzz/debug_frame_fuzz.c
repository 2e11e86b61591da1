#include "interpose/stacks/frame_table.h"
#include "interpose/stacks/inflate.h"
#include "tests/fuzz/fuzz.h"

#include <zlib.h>

static void inflate_as_zlib_does(const uint8_t *data, size_t size)
{
    static uint8_t expected[4 * KIB];
    uLongf bytes = sizeof expected;
    bool is_sound = uncompress(expected, &bytes, data, size) == Z_OK;
    g_autofree uint8_t *plain = g_malloc(bytes);
    bool is_read = inflate_exactly(data, size, plain, bytes);
    g_assert_true(!is_sound || (is_read && (bytes == 0 || memcmp(plain, expected, bytes) == 0)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Elf64_Phdr code = {PT_LOAD, PF_X, .p_memsz = MIB};
    g_autofree uint8_t *section = g_malloc(frame_table_room(size));
    memcpy(section, data, size);
    frame_table_make(section, size, &(struct segments){0, &code, 1});
    inflate_as_zlib_does(data, size);
    return 0;
}
