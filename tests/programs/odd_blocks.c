/* Usage: odd_blocks STORY [SIZE [OFFSET]]
 * Blocks at the edges of what a stamp can say, and pointers that have none. */
#include "heaptally.h"
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <malloc.h>
#include <semaphore.h>

static size_t given_size;
static size_t given_offset;

static int64_t live_bytes(void)
{
    struct heaptally_totals totals = {.size = sizeof totals};
    CHECK(heaptally_stats(&totals));
    return totals.live_bytes;
}

/* Enough neighbours to fill pages. Every other one is resized, and then all are freed. */
static void come_and_go(size_t size, size_t alignment)
{
    enum { BLOCKS = 40 };
    void *blocks[BLOCKS];
    int64_t before = live_bytes();
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = alignment ? memalign(alignment, size) : malloc(size);
        CHECK(blocks[i] && (!alignment || (uintptr_t)blocks[i] % alignment == 0));
        CHECK(malloc_usable_size(blocks[i]) >= size);
    }
    CHECK(live_bytes() - before == BLOCKS * (int64_t)size);
    for (int i = 0; i < BLOCKS; i += 2)
        CHECK((blocks[i] = realloc(blocks[i], size + 1)));
    CHECK(live_bytes() - before == BLOCKS * (int64_t)size + BLOCKS / 2);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    CHECK(live_bytes() == before);
}

static void edges(void)
{
    static const size_t sizes[] = {0,    1,    8,    9,    16,   24,   48,   2044, 2045, 2046, 2047,
                                   2048, 2049, 2050, 2051, 4094, 4095, 4096, 4097, 8192, 14336};
    static const size_t alignments[] = {0, 16, 32, 64, 512, 2048, 4096, 8192, 0};
    for (size_t i = 0; i < COUNT_OF(alignments); i++)
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            come_and_go(sizes[j], alignments[i]);
}

/* Takes a snapshot with a million blocks, and another once they are gone. */
static void trimmed(void)
{
    void **list = NULL;
    for (int i = 0; i < 1000000; i++) {
        void **block = malloc(32);
        *block = list;
        list = block;
    }
    heaptally_snapshot("");
    for (void **next; list; list = next) {
        next = *list;
        free(list);
    }
    malloc_trim(0);
    heaptally_snapshot("");
}

/* From a caller that is known by then, and with live neighbours. */
static char *usual_block(void)
{
    char *block = NULL;
    for (int i = 0; i < 20; i++) {
        free(block);
        block = calloc(1, given_size);
        leave_live(1, given_size);
    }
    say("allocated");
    return block;
}

static void free_inside(void)
{
    free(usual_block() + given_offset);
}

static void resize_inside(void)
{
    CHECK(realloc(usual_block() + given_offset, 10));
}

static void free_twice(void)
{
    void *volatile block = usual_block();
    free(block);
    free(block);
}

static sem_t resumed;

static void *rise_briefly(void *unused)
{
    CHECK(sem_wait(&resumed) == 0);
    free(malloc(700));
    return unused;
}

/* The peak is 700 bytes above the end. No block is large enough to be published for its size. */
static void first_thread(void)
{
    CHECK(sem_init(&resumed, 0, 0) == 0);
    free(malloc(1100));
    leave_live(5, 100);
    pthread_t thread = start_thread(rise_briefly, NULL);
    leave_live(given_size > 0, given_size);
    CHECK(sem_post(&resumed) == 0);
    join(thread);
}

int main(int count, char **arguments)
{
    given_size = count > 2 ? strtoul(arguments[2], NULL, 10) : 0;
    given_offset = count > 3 ? strtoul(arguments[3], NULL, 10) : 0;
    TELL_STORY(count, arguments, STORY(edges), STORY(trimmed), STORY(free_inside),
               STORY(resize_inside), STORY(free_twice), STORY(first_thread));
    return 0;
}
