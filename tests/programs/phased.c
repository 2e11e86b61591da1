/* Functions with known heaps, for --phase-at and for stages. It is also built with -O2. */
#include "tests/programs/stories.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* STAY keeps the call before it from being a tail call. */
#define APART __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory")

#define TEN_TIMES(code) code code code code code code code code code code

enum { BLOCK_BYTES = 1000, MOST_BLOCKS = 20000 };

struct pile {
    int count;
    void *blocks[MOST_BLOCKS];
};

static const char *argument;

/* Callers look alike to four frames from malloc, and to any number that `depth` gives. */
static APART void *through_wrappers(int depth)
{
    void *block = depth ? through_wrappers(depth - 1) : malloc(BLOCK_BYTES);
    STAY();
    return block;
}

static APART void fill(struct pile *pile, int blocks, int depth)
{
    while (blocks-- > 0)
        pile->blocks[pile->count++] = through_wrappers(depth);
}

static APART void empty(struct pile *pile)
{
    while (pile->count > 0)
        free(pile->blocks[--pile->count]);
}

static struct pile kept, passing;

static APART void parse(void)
{
    fill(&passing, 6000, 6);
    fill(&kept, 2000, 6);
    empty(&passing);
    STAY();
}

static inline __attribute__((always_inline)) void fold_constants(void)
{
    fill(&passing, 3000, 6);
    empty(&passing);
    STAY();
}

static APART void optimise(void)
{
    fill(&kept, 10000, 6);
    fold_constants();
    empty(&kept);
    STAY();
}

static APART void emit(void)
{
    fill(&passing, *argument ? (int)strtol(argument, NULL, 10) : 4000, 6);
    empty(&passing);
    STAY();
}

static void compiler(void)
{
    parse();
    optimise();
    emit();
    STAY();
}

static void killed_compiler(void)
{
    compiler();
    (void)raise(SIGKILL);
}

static void *compile_in_thread(void *unused)
{
    compiler();
    return unused;
}

static void compiler_in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, compile_in_thread, NULL);
    pthread_join(thread, NULL);
}

static APART void note_progress(void)
{
    fill(&passing, 900, 1);
    empty(&passing);
}

static APART void back_end(void)
{
    optimise();
    emit();
    fill(&passing, 10000, 6);
    empty(&passing);
}

/* It begins in hundreds of places. */
static void nested_compiler(void)
{
    TEN_TIMES(TEN_TIMES(free(malloc(1)); free(malloc(2)); free(malloc(3));))
    note_progress();
    parse();
    back_end();
    note_progress();
    STAY();
}

static void event_loop(void)
{
    for (int event = 0; event < 20; event++)
        compiler();
}

static APART void shallow(void)
{
    fill(&kept, 10, 1000);
    STAY();
}

static void deep(void)
{
    shallow();
    fill(&kept, 5, 1000);
    STAY();
}

static APART void odd(int depth);

static APART void even(int depth)
{
    fill(&kept, 1, 0);
    if (depth > 0)
        odd(depth - 1);
    STAY();
}

static APART void odd(int depth)
{
    fill(&kept, 2, 0);
    even(depth - 1);
    STAY();
}

static void recursion(void)
{
    even(600);
    STAY();
}

static pthread_barrier_t barrier;

static APART void take_turn(int blocks)
{
    static _Thread_local struct pile own;
    for (int i = 0; i < 10; i++) {
        fill(&own, blocks / 10, 6);
        pthread_barrier_wait(&barrier);
    }
}

static APART void *reader(void *unused)
{
    take_turn(1000);
    pthread_barrier_wait(&barrier);
    STAY();
    return unused;
}

static APART void writer(void)
{
    take_turn(3000);
    STAY();
}

static void two_threads(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, reader, NULL);
    writer();
    fill(&kept, 9000, 6);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

static APART void split(void)
{
    fill(&kept, 7, 0);
    if (fork() == 0) {
        fill(&kept, 3, 0);
        exit(0);
    }
    wait(NULL);
}

static APART void map(void)
{
    if (mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
        MAP_FAILED)
        exit(1);
}

static void plugin(void)
{
    void *library = dlopen(argument, RTLD_NOW);
    story_function *load_tables = (story_function *)dlsym(library, "load_tables");
    load_tables();
    STAY();
}

int main(int count, char **arguments)
{
    argument = count > 2 ? arguments[2] : "";
    TELL_STORY(count, arguments, STORY(compiler), STORY(killed_compiler), STORY(compiler_in_thread),
               STORY(nested_compiler), STORY(event_loop), STORY(deep), STORY(recursion),
               STORY(two_threads), STORY(split), STORY(map), STORY(plugin));
    STAY();
    return 0;
}
