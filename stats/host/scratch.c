#include "stats/host/scratch.h"

#include "stats/host/pages.h"

#include <string.h>

/* AddressSanitizer knows nothing of this memory, unless it is told where each piece ends. */
#ifdef GUARDED_SCRATCH
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
enum { GUARD_BYTES = 0 };
#endif

enum { ALIGNMENT = 16, FIRST_CHUNK_BYTES = 256 * KIB, LARGEST_STEP_BYTES = 16 * MIB };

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
    struct scratch_chunk *chunk = pages_map_dense(bytes);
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
    size_t asked_bytes = bytes;
    bytes = round_up(bytes + GUARD_BYTES, ALIGNMENT);
    bool fits = scratch->newest && scratch->newest->used_bytes + bytes <= scratch->newest->bytes;
    if (!possible || (!fits && !add_chunk(scratch, bytes))) {
        scratch->exhausted = true;
        return NULL;
    }
    void *memory = (char *)scratch->newest + scratch->newest->used_bytes;
    scratch->newest->used_bytes += bytes;
    ASAN_POISON_MEMORY_REGION((char *)memory + asked_bytes, bytes - asked_bytes);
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
        ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->used_bytes);
        pages_unmap(chunk, chunk->bytes);
    }
    scratch->exhausted = false;
}
