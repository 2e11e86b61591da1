/* Stories of heap calls in a coroutine with 2 KiB of stack. */
#include "heaptally.h"
#include "tests/harm/story.h"

#include <ucontext.h>

enum { STACK_BYTES = 2 * KIB, GUARD_BYTES = 256 * KIB };

static void run_on_small_stack(void (*function)(void))
{
    ucontext_t outside;
    ucontext_t inside;
    char *guard = mapped(GUARD_BYTES + PAGE, PROT_NONE);
    CHECK(guard && mprotect(guard + GUARD_BYTES, PAGE, PROT_READ | PROT_WRITE) == 0);
    CHECK(getcontext(&inside) == 0);
    inside.uc_link = &outside;
    inside.uc_stack.ss_sp = guard + GUARD_BYTES;
    inside.uc_stack.ss_size = STACK_BYTES;
    makecontext(&inside, function, 0);
    CHECK(swapcontext(&outside, &inside) == 0);
}

static void first_call_of_the_process_fits(void)
{
    run_on_small_stack(use_every_size);
}

static void *enter_coroutine(void *unused)
{
    run_on_small_stack(use_every_size);
    return unused;
}

static void first_call_of_a_thread_fits(void)
{
    join(start_thread(enter_coroutine, NULL));
}

static void first_call_of_a_child_fits(void)
{
    void *inherited = written_list(MIB, 100);
    pid_t child = fork();
    if (child == 0) {
        run_on_small_stack(use_every_size);
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
    free_list(inherited);
}

static void use_large_blocks(void)
{
    void *growing = NULL;
    for (size_t bytes = 3000; bytes < 100 * MIB; bytes *= 3) {
        free(untouched(bytes));
        free(tallied(calloc(bytes, 1)));
        free(tallied(memalign(PAGE, bytes)));
        growing = resized(growing, bytes);
    }
    free(resized(growing, 10));
}

static void large_and_resized_blocks_fit(void)
{
    free(written(1));
    run_on_small_stack(use_large_blocks);
}

static void *heap;

static void free_heap(void)
{
    free_list(heap);
    malloc_trim(0);
}

static void frees_in_bulk_fit(void)
{
    heap = written_list(24 * MIB, 200);
    run_on_small_stack(free_heap);
}

static void change_phases(void)
{
    for (size_t bytes = MIB; bytes < 20 * MIB; bytes += MIB) {
        heaptally_task_begin("task");
        free(untouched(bytes));
        heaptally_task_end(NULL);
        heaptally_phase_begin("phase");
        heaptally_tag_begin("tag");
        void *block = untouched(bytes + KIB);
        heaptally_tag_end();
        heaptally_phase_end();
        heaptally_stats(NULL);
        heaptally_epoch(NULL, NULL);
        free(block);
    }
}

static void phases_tags_and_tasks_fit(void)
{
    change_phases(); /* The header's first calls look their functions up. */
    run_on_small_stack(change_phases);
}

static void leave(void)
{
    exit(0);
}

static void exit_fits(void)
{
    end_story();
    run_on_small_stack(leave);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(first_call_of_the_process_fits),
               STORY(first_call_of_a_thread_fits), STORY(first_call_of_a_child_fits),
               STORY(large_and_resized_blocks_fit), STORY(frees_in_bulk_fit),
               STORY(phases_tags_and_tasks_fit), STORY(exit_fits));
    end_story();
}
