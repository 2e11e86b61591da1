/* Stories in which only one thread uses descriptors, and so knows which it will get. */
#include "tests/harm/story.h"

#include <sys/ptrace.h>

static void *allocate_while_traced(void *unused)
{
    shrink_thread_heap();
    CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    raise(SIGTRAP);
    for (int round = 0; round < 10; round++) {
        use_every_size();
        /* Long enough for the timeline to want a new reading of RSS. */
        usleep(3000);
    }
    return unused;
}

/* The suite looks at the descriptors at each system call of the thread. */
static void heap_calls_take_no_descriptor(void)
{
    join(start_thread(allocate_while_traced, NULL));
}

static atomic_bool is_over;

static void *reopen(void *unused)
{
    int source = open("/dev/null", O_RDONLY);
    int lowest = dup(source);
    say("ready");
    while (!is_over) {
        CHECK(close(lowest) == 0);
        /* The number is free for most of the time, on any number of cores. */
        usleep(20);
        CHECK(dup(source) == lowest);
        CHECK(close(lowest) == 0);
        usleep(20);
        CHECK(dup2(source, lowest) == lowest);
    }
    return unused;
}

static void acknowledge(int number)
{
    (void)number;
    say("signalled");
}

static void snapshots_take_no_descriptor(void)
{
    use_every_size();
    handle(SIGUSR1, acknowledge);
    mask_signal(SIG_BLOCK, SIGUSR1);
    pthread_t thread = start_thread(reopen, NULL);
    mask_signal(SIG_UNBLOCK, SIGUSR1);
    await_end_of_input();
    is_over = true;
    join(thread);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(heap_calls_take_no_descriptor),
               STORY(snapshots_take_no_descriptor));
    end_story();
}
