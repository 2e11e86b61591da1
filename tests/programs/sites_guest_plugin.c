#include <stdlib.h>

static void *volatile kept;

__attribute__((constructor)) static void guest_arrives(void)
{
    kept = malloc(1 << 20);
}
