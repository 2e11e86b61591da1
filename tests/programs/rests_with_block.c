/* Fills one block of 32 MiB, makes no heap call for a while, and frees it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The rest is longer than any gap between readings of RSS. */
enum { BLOCK_BYTES = 32 << 20, REST_MICROSECONDS = 50000 };

int main(void)
{
    char *volatile block = malloc(BLOCK_BYTES);
    memset(block, 1, BLOCK_BYTES);
    usleep(REST_MICROSECONDS);
    free(block);
    return 0;
}
