/* Forks while one thread flushes every stream and another allocates with a stream locked. Nothing
 * may deadlock. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool stop;

static void *read_long_lines(void *unused)
{
    FILE *file = tmpfile();
    CHECK(file != NULL && fprintf(file, "%100000d\n", 0) > 0);
    while (!stop) {
        char *line = NULL;
        size_t capacity = 0;
        rewind(file);
        CHECK(getline(&line, &capacity, file) > 0);
        free(line);
        usleep(10);
    }
    CHECK(fclose(file) == 0);
    return unused;
}

static void *flush_all(void *unused)
{
    for (; !stop; usleep(20))
        fflush(NULL);
    return unused;
}

int main(void)
{
    pthread_t reader = start_thread(read_long_lines, NULL);
    pthread_t flusher = start_thread(flush_all, NULL);
    for (int i = 0; i < FEWER_IF_EMULATED(200); i++) {
        stagger(i);
        pid_t child = fork();
        if (child == 0)
            raise(SIGKILL);
        CHECK(WTERMSIG(wait_for(child)) == SIGKILL);
    }
    stop = true;
    join(reader);
    join(flusher);
    leave_live(1000, 4001);
    say("the forks passed the streams");
    return 0;
}
