// Leaves 1,000 blocks of 4,001 bytes live, half from malloc and half from new.
#include "tests/hazards/hazard.h"

static char *volatile kept;

int main()
{
    leave_live(500, 4001);
    for (int i = 0; i < 500; i++) {
        delete[] new char[3001];
        delete new long;
        free(reallocarray(malloc(100), 100, 50));
        kept = new char[4001];
    }
    return 0;
}
