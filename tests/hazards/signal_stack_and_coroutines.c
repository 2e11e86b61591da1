/* Allocates on a small signal stack, and in a coroutine that moves between threads and has a small
 * stack too. Neither may overflow. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"
#include "tests/programs/page_size.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { SMALLEST_PAGE = 4096, STACK_BYTES = 2 * SMALLEST_PAGE };

static ucontext_t coroutine;
static ucontext_t caller;

static stack_t guarded_stack(size_t bytes)
{
    char *guard = mmap(NULL, PAGE + bytes + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(guard != MAP_FAILED && mprotect(guard + PAGE, bytes, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = guard + PAGE, .ss_size = bytes};
}

static void on_signal(int number)
{
    (void)number;
    churn(200);
    leave_live(500, 4001);
}

static void step_forever(void)
{
    for (;;) {
        void *held = malloc(3001);
        churn(200);
        leave_live(100, 4001);
        CHECK(swapcontext(&coroutine, &caller) == 0);
        free(held);
        CHECK(swapcontext(&coroutine, &caller) == 0);
    }
}

static void *resume(void *unused)
{
    CHECK(swapcontext(&caller, &coroutine) == 0);
    return unused;
}

int main(void)
{
    stack_t signal_stack =
        guarded_stack(round_up(getauxval(AT_MINSIGSTKSZ), SMALLEST_PAGE) + STACK_BYTES);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&signal_stack, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0);
    CHECK(raise(SIGUSR2) == 0);

    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = guarded_stack(STACK_BYTES);
    makecontext(&coroutine, step_forever, 0);
    for (int i = 0; i < 5; i++) {
        join(start_thread(resume, NULL));
        resume(NULL);
    }
    say("small stacks held");
    return 0;
}
