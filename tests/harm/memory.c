/* Stories of resident memory. Each prints one figure, in which less is better. */
#include "tests/harm/story.h"

#include <semaphore.h>

enum { HEAP_BYTES = 128 * MIB };

static int64_t first_rss_bytes;

static void say_growth(const char *figure)
{
    say_figure(status_bytes(figure) - first_rss_bytes);
}

static sem_t went_idle;

static void *work_then_idle(void *unused)
{
    void *list = NULL;
    for (size_t bytes = 16; bytes < 30 * KIB; bytes += bytes / 4) {
        for (int i = 0; i < 20; i++)
            list = pushed(list, written(bytes));
    }
    free_list(list);
    sem_post(&went_idle);
    for (;;)
        pause();
    return unused;
}

static void idle_threads_hold_little(void)
{
    for (int i = 0; i < 48; i++) {
        start_thread(work_then_idle, NULL);
        sem_wait(&went_idle);
    }
    say_growth("VmRSS");
}

static void freed_heap_goes_back(void)
{
    /* Oldest first, so that glibc's caches do not pin the top of its heap. */
    void *oldest_first = NULL;
    for (void *block = written_list(HEAP_BYTES, 192), *rest; block; block = rest) {
        rest = *(void **)block;
        oldest_first = pushed(oldest_first, block);
    }
    free_list(oldest_first);
    say_growth("VmRSS");
}

static void trimmed_heap_goes_back(void)
{
    free_list(written_list(HEAP_BYTES, 64));
    malloc_trim(0);
    say_growth("VmRSS");
}

static void heap_freed_in_random_order_goes_back(void)
{
    /* Too large for glibc's caches. */
    enum { LEAST_BYTES = 1100, BLOCKS = HEAP_BYTES / (2 * LEAST_BYTES) };
    static void *blocks[BLOCKS];
    uint64_t state = 1;
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = written(LEAST_BYTES + random_below(&state, 2 * (size_t)LEAST_BYTES));
    for (size_t left = BLOCKS; left > 0; left--) {
        unsigned chosen = random_below(&state, left);
        free(blocks[chosen]);
        blocks[chosen] = blocks[left - 1];
    }
    say_growth("VmRSS");
}

static void *lists_to_free[8];
static sem_t lists_are_made;

static void *free_then_idle(void *place)
{
    sem_wait(&lists_are_made);
    free_list(*(void **)place);
    sem_post(&went_idle);
    for (;;)
        pause();
    return NULL;
}

static void heap_freed_by_other_threads_goes_back(void)
{
    enum { THREADS = COUNT_OF(lists_to_free) };
    sem_init(&lists_are_made, 0, 0);
    /* First, or the block that libc takes for each would pin the top of its heap. */
    for (size_t i = 0; i < THREADS; i++)
        start_thread(free_then_idle, &lists_to_free[i]);
    for (size_t i = 0; i < THREADS; i++)
        lists_to_free[i] = written_list(HEAP_BYTES / THREADS, 1100);
    for (size_t i = 0; i < THREADS; i++) {
        sem_post(&lists_are_made);
        sem_wait(&went_idle);
    }
    say_growth("VmRSS");
}

static void *make_list(void *unused)
{
    (void)unused;
    return written_list(HEAP_BYTES / 4, 1100);
}

static void heap_of_ended_threads_goes_back(void)
{
    void *lists[4];
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i] = join(start_thread(make_list, NULL));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free_list(lists[i]);
    say_growth("VmRSS");
}

/* Touches only the ends of each block, and doubles it. */
static void double_sparse_blocks(size_t count, size_t bytes)
{
    char *blocks[256];
    for (size_t i = 0; i < count; i++) {
        blocks[i] = untouched(bytes);
        blocks[i][0] = blocks[i][bytes - 1] = (char)(i + 1);
    }
    for (size_t i = 0; i < count; i++) {
        blocks[i] = resized(blocks[i], 2 * bytes);
        CHECK(blocks[i][0] == (char)(i + 1) && blocks[i][bytes - 1] == (char)(i + 1));
    }
    say_growth("VmHWM");
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

static void huge_sparse_block_grows_untouched(void)
{
    double_sparse_blocks(1, 256 * MIB);
}

static void large_sparse_blocks_grow_untouched(void)
{
    double_sparse_blocks(16, 8 * MIB);
}

static void medium_sparse_blocks_grow_untouched(void)
{
    double_sparse_blocks(256, 512 * KIB);
}

static void zeroed_blocks_stay_untouched(void)
{
    void *list = NULL;
    for (size_t bytes = 256 * KIB; bytes <= 128 * MIB; bytes *= 2)
        list = pushed(list, tallied(calloc(bytes, 1)));
    say_growth("VmHWM");
    free_list(list);
}

static int64_t page_faults(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_minflt + usage.ru_majflt;
}

/* For when glibc has been told to keep all that it gets. Prints page faults. */
static void touched_pool_is_reused(void)
{
    free(written(32 * MIB));
    int64_t before = page_faults();
    for (int round = 0; round < 3; round++)
        free_list(written_list(16 * MIB, 32 * KIB));
    say_figure(page_faults() - before);
}

static void mallopt_keeps_a_touched_pool(void)
{
    CHECK(mallopt(M_MMAP_MAX, 0) == 1 && mallopt(M_TRIM_THRESHOLD, -1) == 1);
    touched_pool_is_reused();
}

static void late_mallopt_keeps_a_touched_pool(void)
{
    void *earlier = written_list(4 * MIB, 32 * KIB);
    mallopt_keeps_a_touched_pool();
    free_list(earlier);
}

/* For when glibc has been told to map each of these blocks by itself. */
static void mapped_blocks_go_back_at_once(void)
{
    void *pins = NULL;
    void *list = NULL;
    for (int i = 0; i < 1000; i++) {
        list = pushed(list, written(20 * KIB));
        pins = pushed(pins, written(16));
    }
    free_list(list);
    say_growth("VmRSS");
    free_list(pins);
}

static void mallopt_lowers_the_mapping_threshold(void)
{
    CHECK(mallopt(M_MMAP_THRESHOLD, 16 * KIB) == 1 && mallopt(M_TOP_PAD, 0) == 1);
    mapped_blocks_go_back_at_once();
}

enum { PERTURBATION = 165 };

/* Prints how many bytes of new blocks glibc did not fill. */
static void new_blocks_are_perturbed(void)
{
    int64_t unfilled = 0;
    for (size_t bytes = 2000; bytes < MIB; bytes *= 3) {
        volatile unsigned char *block = untouched(bytes);
        for (size_t i = 0; i < bytes; i++)
            unfilled += block[i] != (PERTURBATION ^ 0xff);
        free((void *)block);
    }
    say_figure(unfilled);
}

static void mallopt_perturbs_new_blocks(void)
{
    CHECK(mallopt(M_PERTURB, PERTURBATION) == 1);
    new_blocks_are_perturbed();
}

/* Prints how much RSS has grown since the first swings. */
static void swinging_heap_does_not_creep(void)
{
    int64_t early_bytes = 0;
    for (int swing = 0; swing < 300; swing++) {
        void *list = NULL;
        for (int i = 0; i < 24; i++)
            list = pushed(list, untouched(4 * MIB));
        free_list(list);
        early_bytes = swing == 10 ? status_bytes("VmRSS") : early_bytes;
    }
    say_figure(status_bytes("VmRSS") - early_bytes);
}

static void *rest_a_moment(void *unused)
{
    usleep(1000);
    return unused;
}

/* Past its destructors, such a thread frees what old stacks held: its first heap call. */
static void detached_threads_end_with_a_free(void)
{
    for (int wave = 0; wave < 20; wave++) {
        for (int i = 0; i < 24; i++)
            CHECK(pthread_detach(start_thread(rest_a_moment, NULL)) == 0);
        while (status_bytes("Threads") > KIB)
            usleep(1000);
    }
}

int main(int count, char **arguments)
{
    sem_init(&went_idle, 0, 0);
    free(written(1));
    first_rss_bytes = status_bytes("VmRSS");
    TELL_STORY(count, arguments, STORY(swinging_heap_does_not_creep),
               STORY(detached_threads_end_with_a_free), STORY(idle_threads_hold_little),
               STORY(freed_heap_goes_back), STORY(trimmed_heap_goes_back),
               STORY(heap_freed_in_random_order_goes_back),
               STORY(heap_freed_by_other_threads_goes_back), STORY(heap_of_ended_threads_goes_back),
               STORY(huge_sparse_block_grows_untouched), STORY(large_sparse_blocks_grow_untouched),
               STORY(medium_sparse_blocks_grow_untouched), STORY(zeroed_blocks_stay_untouched),
               STORY(touched_pool_is_reused), STORY(mallopt_keeps_a_touched_pool),
               STORY(late_mallopt_keeps_a_touched_pool), STORY(mapped_blocks_go_back_at_once),
               STORY(mallopt_lowers_the_mapping_threshold), STORY(new_blocks_are_perturbed),
               STORY(mallopt_perturbs_new_blocks));
    end_story();
}
