/* Frees a block twice, which must abort. 1,000 blocks of 4,001 bytes are live by then. */
#include "tests/hazards/hazard.h"

int main(void)
{
    leave_live(1000, 4001);
    void *volatile block = malloc(100);
    free(block);
    say("freed once");
    free(block);
    say("freed twice");
    return 0;
}
