/* Fills every table of its record a little. With an argument it then dies, and leaves
 * the record. */
#include "heaptally.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REQUESTS = 3, ROWS = 1000, LOG_LINES = 64, POOL_BYTES = 1 << 18 };

static void *rows[ROWS];
static void *volatile kept;

static void *load_rows(void *unused)
{
    pthread_setname_np(pthread_self(), "loader");
    heaptally_tag_begin("rows");
    for (int i = 0; i < ROWS; i++)
        rows[i] = malloc(100);
    heaptally_tag_end();
    return unused;
}

static void serve_request(size_t bytes)
{
    heaptally_task_begin("request");
    heaptally_phase_begin("render");
    free(malloc(bytes));
    heaptally_phase_end();
    kept = malloc(50);
    heaptally_task_end(NULL);
}

static void map_pool(void)
{
    void *pool = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pool, 1, POOL_BYTES);
}

/* A growth, if the machine is not too busy. */
static void keep_log(void)
{
    for (int i = 0; i < LOG_LINES; i++) {
        kept = malloc(200);
        usleep(200);
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    pthread_t loader;
    heaptally_phase_begin("load");
    if (pthread_create(&loader, NULL, load_rows, NULL) != 0 || pthread_join(loader, NULL) != 0)
        return 1;
    map_pool();
    heaptally_phase_end();
    heaptally_snapshot("loaded");
    for (size_t i = 1; i <= REQUESTS; i++)
        serve_request(30000 * i);
    for (int i = 0; i < ROWS / 2; i++)
        free(rows[i]);
    keep_log();
    if (count > 1)
        raise(SIGKILL);
    return 0;
}
