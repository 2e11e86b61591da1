/* Does what each line of stdin says, and allocates nothing else. A line is a word from `actions`
 * and an argument; after "@" a second thread, named helper, does it. */
#include "heaptally.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BLOCKS = 1 << 16, CROWD = 4, SHARED_SLOTS = 512, LINE_BYTES = 1024 };

#define SAY(...)                                                                              \
    do {                                                                                      \
        char text[LINE_BYTES];                                                                \
        if (write(STDOUT_FILENO, text, (size_t)snprintf(text, sizeof text, __VA_ARGS__)) < 0) \
            abort();                                                                          \
    } while (0)

static void *blocks[MAX_BLOCKS];
static size_t held;

static size_t number(const char *text)
{
    return strtoul(text, NULL, 10);
}

static void say_refused(const char *size)
{
    SAY("refused %s %s\n", size, errno == ENOMEM ? "ENOMEM" : "without ENOMEM");
}

static void hold(const char *size)
{
    blocks[held] = malloc(number(size));
    if (blocks[held])
        held++;
    else
        say_refused(size);
}

static void hoard(const char *size)
{
    blocks[held++] = calloc(1, number(size));
}

static void resize(const char *size)
{
    void *moved = realloc(blocks[held - 1], number(size));
    if (moved)
        blocks[held - 1] = moved;
    else
        say_refused(size);
}

static void drop(const char *count)
{
    for (size_t left = number(count); left > 0; left--)
        free(blocks[--held]);
}

/* Allocates until it is refused, and keeps it all. */
static void *fill_up(void *size)
{
    size_t count = 0;
    while (malloc(number(size)))
        count++;
    SAY("filled %zu\n", count);
    return NULL;
}

static void fill(const char *size)
{
    fill_up((void *)size);
}

static pthread_t crowd[CROWD];
static pthread_barrier_t crowd_ready;
static atomic_bool resting;

static void start_crowd(void *(*work)(void *), const char *argument)
{
    pthread_barrier_init(&crowd_ready, NULL, CROWD + 1);
    for (int i = 0; i < CROWD; i++)
        pthread_create(&crowd[i], NULL, work, (void *)argument);
    pthread_barrier_wait(&crowd_ready);
}

static void rest(const char *unused)
{
    (void)unused;
    resting = true;
    for (int i = 0; i < CROWD; i++)
        pthread_join(crowd[i], NULL);
}

static void *fill_in_crowd(void *size)
{
    pthread_barrier_wait(&crowd_ready);
    return fill_up(size);
}

static void race(const char *size)
{
    start_crowd(fill_in_crowd, size);
    rest("");
}

/* The threads free each other's blocks, small and large. */
static void *swap_blocks(void *unused)
{
    static void *_Atomic slots[SHARED_SLOTS];
    unsigned seed = (unsigned)gettid();
    pthread_barrier_wait(&crowd_ready);
    while (!resting) {
        size_t size = (size_t)rand_r(&seed) % (rand_r(&seed) % 16 ? 300 : 20000);
        free(atomic_exchange(&slots[rand_r(&seed) % SHARED_SLOTS], malloc(size)));
    }
    return unused;
}

static void churn(const char *unused)
{
    start_crowd(swap_blocks, unused);
}

static void end(const char *kind)
{
    struct heaptally_task_figures task = {.size = sizeof task};
    if (strcmp(kind, "phase") == 0)
        heaptally_phase_end();
    else if (strcmp(kind, "tag") == 0)
        heaptally_tag_end();
    else if (strcmp(kind, "quietly") == 0)
        heaptally_task_end(NULL);
    else if (heaptally_task_end(&task))
        SAY("task: %ld calls, %ld bytes, peak %ld, net %ld\n", task.allocations,
            task.allocated_bytes, task.peak_bytes, task.net_bytes);
    else
        SAY("task: not measured\n");
}

static void limit(const char *size)
{
    heaptally_task_limit(number(size));
}

/* Each name is given to a phase, a tag and a task, in which 10 bytes come and go. */
static void names(const char *count)
{
    for (size_t i = 0; i < number(count); i++) {
        char name[32];
        snprintf(name, sizeof name, "name %zu", i);
        heaptally_phase_begin(name);
        heaptally_tag_begin(name);
        heaptally_task_begin(name);
        free(malloc(10));
        end("quietly");
        end("tag");
        end("phase");
    }
}

static void stats(const char *unused)
{
    (void)unused;
    struct heaptally_totals totals = {.size = sizeof totals};
    heaptally_stats(&totals);
    SAY("stats: %ld calls, %ld frees, %ld bytes, live %ld in %ld, peak %ld within %ld\n",
        totals.allocations, totals.frees, totals.allocated_bytes, totals.live_bytes,
        totals.live_blocks, totals.peak_bytes, totals.peak_error_bytes);
}

static void epochs(const char *unused)
{
    (void)unused;
    struct heaptally_epoch_figures both[] = {{.size = sizeof *both}, {.size = sizeof *both}};
    heaptally_epoch(&both[0], &both[1]);
    for (const struct heaptally_epoch_figures *epoch = both; epoch < both + 2; epoch++)
        SAY("epoch %ld '%s': %ld + %ld - %ld = %ld, peak %ld, kept %ld in %ld%s\n", epoch->number,
            epoch->label, epoch->before_bytes, epoch->allocated_bytes, epoch->freed_bytes,
            epoch->after_bytes, epoch->peak_bytes, epoch->kept_bytes, epoch->kept_blocks,
            epoch->pause_ns > 0 ? ", paused" : "");
}

static void echo(const char *words)
{
    SAY("%s\n", words);
}

static void note_signal(int signal)
{
    (void)signal;
    echo("got SIGUSR1");
}

static void catch_signal(const char *unused)
{
    (void)unused;
    signal(SIGUSR1, note_signal);
}

static void replace(const char *path)
{
    execl(path, path, (char *)NULL);
}

static void replace_unprofiled(const char *path)
{
    execle(path, path, (char *)NULL, (char *[]){NULL});
}

static void leave(const char *status)
{
    exit((int)number(status));
}

static const struct {
    const char *word;
    void (*act)(const char *argument);
} actions[] = {
    {"hold", hold},
    {"hoard", hoard},
    {"resize", resize},
    {"drop", drop},
    {"fill", fill},
    {"race", race},
    {"churn", churn},
    {"rest", rest},
    {"phase", heaptally_phase_begin},
    {"tag", heaptally_tag_begin},
    {"task", heaptally_task_begin},
    {"end", end},
    {"limit", limit},
    {"names", names},
    {"snapshot", heaptally_snapshot},
    {"stats", stats},
    {"epochs", epochs},
    {"echo", echo},
    {"catch", catch_signal},
    {"exec", replace},
    {"escape", replace_unprofiled},
    {"exit", leave},
};

static char line[LINE_BYTES];

static void obey(char *order)
{
    const char *word = strsep(&order, " ");
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        if (strcmp(word, actions[i].word) == 0) {
            actions[i].act(order ? order : "");
            return;
        }
    }
    abort();
}

static sem_t asked, answered;

static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    while (sem_wait(&asked) == 0) {
        obey(line + 1);
        sem_post(&answered);
    }
    return unused;
}

static void delegate(void)
{
    static pthread_t helper;
    if (!helper) {
        sem_init(&asked, 0, 0);
        sem_init(&answered, 0, 0);
        pthread_create(&helper, NULL, help, NULL);
    }
    sem_post(&asked);
    sem_wait(&answered);
}

static bool read_line(void)
{
    for (char *at = line; TEMP_FAILURE_RETRY(read(STDIN_FILENO, at, 1)) == 1; at++) {
        if (*at == '\n') {
            *at = '\0';
            return true;
        }
    }
    return false;
}

int main(void)
{
    while (read_line()) {
        if (*line == '@')
            delegate();
        else
            obey(line);
    }
    return 0;
}
