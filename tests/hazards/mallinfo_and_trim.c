/* mallinfo2 must follow what the program holds, and malloc_trim must give freed memory back to the
 * system. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"
#include "tests/programs/page_size.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { BLOCKS = 2000, BLOCK_BYTES = 20000 };

static size_t bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static bool is_resident(uintptr_t address)
{
    unsigned char state = 0;
    return mincore((void *)round_up(address, PAGE), PAGE, &state) == 0 && (state & 1);
}

int main(void)
{
    static uintptr_t blocks[BLOCKS];
    /* Or the kernel may at any time fill trimmed memory in again, to make a huge page. */
    CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    size_t before = bytes_in_use();
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = (uintptr_t)memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
    leave_live(1000, 4001);
    size_t held = bytes_in_use() - before;
    CHECK(held >= 44001000 && held < 50000000);

    for (int i = 0; i < BLOCKS; i++)
        free((void *)blocks[i]);
    held = bytes_in_use() - before;
    CHECK(held >= 4001000 && held < 6000000);

    int resident = 0;
    CHECK(malloc_trim(0) == 1);
    for (int i = 0; i < BLOCKS; i++)
        resident += is_resident(blocks[i]);
    CHECK(resident < BLOCKS / 10);
    say("the figures followed and the memory went back");
    return 0;
}
