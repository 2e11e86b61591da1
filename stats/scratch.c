#include "stats/scratch.h"

#include "stats/host/pages.h"

#include <string.h>

enum { ALIGNMENT = 16, FIRST_CHUNK_BYTES = 128 * KIB, LARGEST_STEP_BYTES = 16 * MIB };

struct scratch_chunk {
    struct scratch_chunk *older;
    size_t bytes;
    size_t used_bytes;
};

static bool add_chunk(struct scratch *scratch, size_t wanted_bytes)
{
    size_t header = round_up(sizeof(struct scratch_chunk), ALIGNMENT);
    int64_t step = scratch->newest ? 2 * (int64_t)scratch->newest->bytes : FIRST_CHUNK_BYTES;
    size_t bytes =
        (size_t)larger(smaller(step, LARGEST_STEP_BYTES), (int64_t)(header + wanted_bytes));
    struct scratch_chunk *chunk = pages_map(bytes);
    if (!chunk)
        return false;
    *chunk = (struct scratch_chunk){.older = scratch->newest, .bytes = bytes, .used_bytes = header};
    scratch->newest = chunk;
    return true;
}

void *scratch_take(struct scratch *scratch, size_t count, size_t item_bytes)
{
    size_t bytes;
    bool possible = !__builtin_mul_overflow(count, item_bytes, &bytes) && bytes < INT64_MAX / 2;
    bytes = round_up(bytes, ALIGNMENT);
    bool fits = scratch->newest && scratch->newest->used_bytes + bytes <= scratch->newest->bytes;
    if (!possible || (!fits && !add_chunk(scratch, bytes))) {
        scratch->exhausted = true;
        return NULL;
    }
    void *memory = (char *)scratch->newest + scratch->newest->used_bytes;
    scratch->newest->used_bytes += bytes;
    return memory;
}

const char *scratch_text(struct scratch *scratch, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    char *copy = scratch_take(scratch, length + 1, 1);
    return copy ? memcpy(copy, text, length) : "";
}

void scratch_release(struct scratch *scratch)
{
    while (scratch->newest) {
        struct scratch_chunk *chunk = scratch->newest;
        scratch->newest = chunk->older;
        pages_unmap(chunk, chunk->bytes);
    }
    scratch->exhausted = false;
}
