/* Links tcmalloc and asks it about its blocks, so it must keep that allocator. 1,000 blocks of
 * 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

int MallocExtension_GetOwnership(const void *block);

enum { OWNED = 1 };

int main(void)
{
    for (int i = 0; i < 1000; i++)
        CHECK(MallocExtension_GetOwnership(malloc(4001)) == OWNED);
    churn(500);
    say("tcmalloc owns every block");
    return 0;
}
