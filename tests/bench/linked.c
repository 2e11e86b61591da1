/* Usage: linked SHAPE BLOCKS BYTES. Leaves that many blocks live, each pointing to another:
 *
 *   list       in order of allocation
 *   shuffled   in random order, so that every step misses the cache
 *   lost       a list that nothing points to
 *   snapshot   a list, of which a snapshot is taken
 */
#include "heaptally.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void *volatile head;

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    size_t blocks = strtoul(arguments[2], NULL, 10);
    size_t bytes = strtoul(arguments[3], NULL, 10);
    bool shuffled = strcmp(arguments[1], "shuffled") == 0;
    void ***order = calloc(blocks, sizeof *order);
    uint64_t random = 1;
    for (size_t i = 0; i < blocks; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        size_t place = shuffled ? (random >> 33) % (i + 1) : i;
        order[i] = order[place];
        order[place] = memset(malloc(bytes), 1, bytes);
    }
    for (size_t i = 0; i < blocks; i++) {
        *order[i] = head;
        head = order[i];
    }
    free(order);
    if (strcmp(arguments[1], "lost") == 0)
        head = NULL;
    if (strcmp(arguments[1], "snapshot") == 0)
        heaptally_snapshot("full");
    return 0;
}
