/* Fills the heap with blocks of one size, frees them, and goes on to another size, so that pages
 * pass from class to class. Aborts if blocks overlap or are too short. Prints its own count of the
 * calls and bytes that it asked for. */
#include "tests/programs/alignment.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WAVES = 60, WAVE_BYTES = 1 << 20, MAX_BLOCKS = 20000, LARGEST_BYTES = 4200 };

static struct block {
    unsigned char *start;
    size_t bytes;
} blocks[MAX_BLOCKS];
static long calls;
static long asked_bytes;
static unsigned seed = 1;

static size_t below(size_t bound)
{
    return (size_t)rand_r(&seed) % bound;
}

static void take(size_t index, void *start, size_t bytes)
{
    if (!start || malloc_usable_size(start) < bytes)
        abort();
    blocks[index] = (struct block){memset(start, (int)index, bytes), bytes};
    calls++;
    asked_bytes += (long)bytes;
}

static void check(size_t index, const unsigned char *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at++)
        if (start[at] != (unsigned char)index)
            abort();
}

static void allocate(size_t index, size_t bytes)
{
    size_t way = below(10);
    take(index,
         way == 0   ? calloc(1, bytes)
         : way == 1 ? memalign(sound_alignment(64), bytes)
                    : malloc(bytes),
         bytes);
}

static void resize(size_t index, size_t bytes)
{
    unsigned char *start = realloc(blocks[index].start, bytes);
    check(index, start, bytes < blocks[index].bytes ? bytes : blocks[index].bytes);
    take(index, start, bytes);
}

static void wave(size_t bytes)
{
    size_t count = WAVE_BYTES / bytes < MAX_BLOCKS ? WAVE_BYTES / bytes : MAX_BLOCKS;
    for (size_t i = 0; i < count; i++)
        allocate(i, bytes);
    for (size_t i = 0; i < count / 4; i++)
        resize(below(count), 1 + below(2 * bytes));
    for (size_t i = 0; i < count; i++) {
        check(i, blocks[i].start, blocks[i].bytes);
        free(blocks[i].start);
    }
}

int main(void)
{
    for (int i = 0; i < WAVES; i++)
        wave(1 + below((size_t)LARGEST_BYTES >> below(9)));
    char text[64];
    int length = snprintf(text, sizeof text, "%ld calls, %ld bytes", calls, asked_bytes);
    return write(STDOUT_FILENO, text, (size_t)length) != length;
}
