/* Fills all that malloc_usable_size reports; neighbours must stay intact and realloc must keep
 * every byte. Only 1,000 blocks of 4,001 requested bytes, also filled in full, stay live. */
#include "tests/hazards/hazard.h"

#include <malloc.h>

enum { BLOCKS = 2000 };

static unsigned char *blocks[BLOCKS];
static size_t lengths[BLOCKS];

static int holds(const unsigned char *block, size_t length, int value)
{
    return block[0] == value && memcmp(block, block + 1, length - 1) == 0;
}

int main(void)
{
    CHECK(malloc_usable_size(NULL) == 0);
    for (int i = 0; i < BLOCKS; i++) {
        size_t passing_size = i % 500 == 1 ? 300000 : (size_t)i;
        size_t size = i % 2 == 0 ? 4001 : passing_size;
        blocks[i] = malloc(size);
        CHECK(blocks[i] != NULL);
        lengths[i] = malloc_usable_size(blocks[i]);
        CHECK(lengths[i] >= size && lengths[i] <= 2 * size + 4096);
        memset(blocks[i], i % 251, lengths[i]);
    }
    for (int i = 0; i < BLOCKS; i++) {
        CHECK(malloc_usable_size(blocks[i]) == lengths[i]);
        CHECK(holds(blocks[i], lengths[i], i % 251));
        if (i % 2 == 1) {
            unsigned char *grown = realloc(blocks[i], 2 * lengths[i]);
            CHECK(grown != NULL && holds(grown, lengths[i], i % 251));
            free(grown);
        }
    }
    say("2000 blocks filled to the end");
    return 0;
}
