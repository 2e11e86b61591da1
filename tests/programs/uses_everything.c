/* Fills every table of its record a little. With an argument it then dies, and leaves
 * the record. */
#include "heaptally.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { REQUESTS = 3, ROWS = 1000 };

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

int main(int count, char **arguments)
{
    (void)arguments;
    pthread_t loader;
    heaptally_phase_begin("load");
    if (pthread_create(&loader, NULL, load_rows, NULL) != 0 || pthread_join(loader, NULL) != 0)
        return 1;
    heaptally_phase_end();
    heaptally_snapshot("loaded");
    for (size_t i = 1; i <= REQUESTS; i++)
        serve_request(10000 * i);
    for (int i = 0; i < ROWS / 2; i++)
        free(rows[i]);
    if (count > 1)
        raise(SIGKILL);
    return 0;
}
