/* Every aligned entry point, given tiny, huge or odd alignments, must act as on glibc and return a
 * block that realloc and free accept. 1,000 blocks of 4,001 bytes, 64-byte aligned, stay live. */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>

static int usable(void *block, size_t alignment, size_t size)
{
    if (block == NULL || (uintptr_t)block % alignment != 0)
        return 0;
    memset(block, 'a', size);
    char *grown = realloc(block, 3 * size);
    int intact = grown != NULL && grown[0] == 'a' && grown[size - 1] == 'a';
    free(grown);
    return intact;
}

int main(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile size_t odd = 24;
    void *block;
    for (size_t alignment = 1; alignment <= 2 * 1024 * 1024; alignment *= 2) {
        CHECK(usable(memalign(alignment, 100), alignment, 100));
        CHECK(usable(aligned_alloc(alignment, 100), alignment, 100));
    }
    for (int i = 0; i < 1000; i++)
        CHECK(posix_memalign(&block, 64, 4001) == 0 && (uintptr_t)block % 64 == 0);
    block = &page;
    CHECK(posix_memalign(&block, odd, 100) == EINVAL && block == &page);
    CHECK(posix_memalign(&block, 2, 100) == EINVAL && block == &page);
    CHECK(usable(valloc(100), page, 100));
    CHECK(usable(pvalloc(100), page, page));
    CHECK(usable(memalign(odd, 100), 32, 100));
    say("aligned blocks behaved");
    return 0;
}
