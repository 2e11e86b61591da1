/* Holds a cache of 60 MB, and between two snapshots leaks 192,000 bytes through the cache's own
 * wrapper. With an argument, the leak goes through more wrappers than there are exact frames.
 * With a second, it stays. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void *xmalloc(size_t size, int more_wrappers)
{
    return more_wrappers ? xmalloc(size, more_wrappers - 1) : malloc(size);
}

static void fill_cache(void)
{
    for (int i = 0; i < 60000; i++)
        xmalloc(1000, 0);
}

static void leak(int more_wrappers)
{
    for (int i = 0; i < 4000; i++)
        xmalloc(48, more_wrappers);
}

int main(int count, char **words)
{
    (void)words;
    fill_cache();
    raise(SIGUSR1);
    leak(count > 1 ? 8 : 0);
    raise(SIGUSR1);
    return count > 2 ? pause() : 0;
}
