/* Asks for far more than the machine has. The answer must be the kernel's, as with glibc.
 * 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

int main(void)
{
    size_t huge = (size_t)8 << 40;
    void *block = malloc(huge);
    say(block ? "malloc gave it" : "malloc refused");
    free(block);
    block = malloc(1);
    void *grown = realloc(block, huge);
    say(grown ? "realloc gave it" : "realloc refused");
    free(grown ? grown : block);
    leave_live(1000, 4001);
    return 0;
}
