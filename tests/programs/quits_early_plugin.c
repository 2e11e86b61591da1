/* Ends the program before the shim's constructor has run, with 1,000 blocks of 4,001 bytes live. */
#include "tests/hazards/hazard.h"

__attribute__((constructor)) static void quit(void)
{
    leave_live(1000, 4001);
    quick_exit(7);
}
