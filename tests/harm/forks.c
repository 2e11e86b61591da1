/* Stories of a busy parent whose children free all that they inherit. */
#include "tests/harm/forks.h"
#include "tests/harm/story.h"

/* Frees what libc holds for the threads that a child does not have. */
void __libc_freeres(void);

static struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    void *blocks[300];
} workers[WORKERS];

static atomic_bool is_over;
static pthread_barrier_t all_started;

static void *replace_blocks(void *argument)
{
    struct worker *worker = argument;
    uint64_t state = (uint64_t)(worker - workers);
    for (int step = 0; !is_over; step++) {
        if (step == 2000)
            pthread_barrier_wait(&all_started);
        void **place = &worker->blocks[random_below(&state, COUNT_OF(worker->blocks))];
        size_t bytes = 1 + random_below(&state, (size_t)32 << random_below(&state, 12));
        pthread_mutex_lock(&worker->lock);
        if (step % 4 == 0) {
            *place = resized(*place, bytes);
        } else {
            free(*place);
            *place = untouched(bytes);
        }
        pthread_mutex_unlock(&worker->lock);
        /* Or the thread that forks might wait long for the lock. */
        if (step % 64 == 0)
            usleep(1);
    }
    return NULL;
}

static void free_workers_blocks(void)
{
    for (size_t i = 0; i < WORKERS; i++) {
        for (size_t j = 0; j < COUNT_OF(workers[i].blocks); j++)
            free(workers[i].blocks[j]);
    }
}

/* Each block has a known holder at the fork, since no worker is between a call and its store. */
static void fork_tidy_child(void)
{
    for (size_t i = 0; i < WORKERS; i++)
        pthread_mutex_lock(&workers[i].lock);
    pid_t child = fork();
    if (child == 0) {
        use_every_size();
        free_workers_blocks();
        __libc_freeres();
        _exit(0);
    }
    for (size_t i = 0; i < WORKERS; i++)
        pthread_mutex_unlock(&workers[i].lock);
    CHECK(wait_for(child) == 0);
}

static void children_end_at_zero(void)
{
    pthread_barrier_init(&all_started, NULL, WORKERS + 1);
    for (size_t i = 0; i < WORKERS; i++) {
        pthread_mutex_init(&workers[i].lock, NULL);
        workers[i].thread = start_thread(replace_blocks, &workers[i]);
    }
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < CHILDREN; i++)
        fork_tidy_child();
    is_over = true;
    for (size_t i = 0; i < WORKERS; i++)
        join(workers[i].thread);
    free_workers_blocks();
}

static void *never_rest(void *unused)
{
    while (!is_over)
        free(untouched(STRAY_BLOCK_BYTES));
    return unused;
}

/* A child cannot free the block that this thread has in hand. */
static void children_inherit_at_most_a_block_in_flight(void)
{
    pthread_t thread = start_thread(never_rest, NULL);
    children_end_at_zero();
    join(thread);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(children_end_at_zero),
               STORY(children_inherit_at_most_a_block_in_flight));
    end_story();
}
