/* Has an allocator in the executable, which comes before any preloaded one: nothing is measured. */
#include "tests/hazards/hazard.h"

void *malloc(size_t size)
{
    static _Alignas(16) char heap[16 * MIB];
    static size_t used;
    void *block = heap + used;
    used += round_up(size + 1, 16);
    CHECK(used <= sizeof heap);
    return block;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    return block ? memmove(malloc(size), block, size) : malloc(size);
}

int main(void)
{
    leave_live(1000, 4001);
    say("used its own heap");
    return 0;
}
