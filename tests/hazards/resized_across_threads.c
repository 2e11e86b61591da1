/* Four threads swap blocks through shared slots and resize or free what the others made, then end
 * before the main thread resizes them all. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <stdatomic.h>

enum { THREADS = 4, SLOTS = 1000 };

static _Atomic(size_t *) slots[SLOTS];

/* A block starts with its size and ends with a mark. */
static size_t *resize(size_t *block, size_t size)
{
    size_t old_size = block ? *block : 0;
    CHECK(!block || ((char *)block)[old_size - 1] == 'e');
    size_t *resized = realloc(block, size);
    CHECK(resized != NULL && (old_size == 0 || *resized == old_size));
    *resized = size;
    ((char *)resized)[size - 1] = 'e';
    return resized;
}

static void *swap_blocks(void *number)
{
    unsigned seed = (unsigned)(uintptr_t)number + seeded(0, UINT_MAX);
    for (int i = 0; i < 20000; i++) {
        size_t size = 9 + (size_t)rand_r(&seed) % (i % 16 ? 200 : 40000);
        size_t *taken = atomic_exchange(&slots[rand_r(&seed) % SLOTS], NULL);
        free(atomic_exchange(&slots[rand_r(&seed) % SLOTS], resize(taken, size)));
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(swap_blocks, (void *)i);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    for (int i = 0; i < SLOTS; i++)
        slots[i] = resize(slots[i], 4001);
    say("every block kept its contents");
    return 0;
}
