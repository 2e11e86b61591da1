/* In the story that its argument names, two callers take turns to allocate through shared code, on
 * stacks that are hard to tell apart. `first` leaves 1,000 blocks of 10 bytes, and `second` as many
 * of 30. */
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <alloca.h>
#include <sys/mman.h>
#include <ucontext.h>

#pragma GCC diagnostic ignored "-Wvla"

#define FRAME __attribute__((noinline)) static
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

enum { BLOCKS = 1000, STACK_BYTES = 64 * KIB, GUARD_BYTES = 64 * KIB };

static void (*volatile shared)(size_t size);
static uintptr_t level;            /* to which a frame of varying size reaches down */
static uintptr_t latest_frames[2]; /* of `allocate`, by caller */

FRAME void allocate(size_t size)
{
    void *volatile block = malloc(size);
    latest_frames[size > 10] = (uintptr_t)&block;
}

FRAME void first(void)
{
    shared(10);
    KEEP(1);
}

/* Its frame covers the return address that `first` left, and does not overwrite it. */
FRAME void second(void)
{
    char untouched[96];
    KEEP(untouched);
    shared(30);
    KEEP(2);
}

static void (*volatile const callers[])(void) = {first, second};

FRAME void with_alloca(size_t size)
{
    KEEP(alloca((uintptr_t)__builtin_frame_address(0) - level));
    allocate(size);
    KEEP(0);
}

FRAME void with_array(size_t size)
{
    char array[(uintptr_t)__builtin_frame_address(0) - level];
    KEEP(array);
    allocate(size);
    KEEP(0);
}

FRAME void with_alignment(size_t size)
{
    _Alignas(1024) char aligned[16];
    KEEP(aligned);
    allocate(size);
    KEEP(0);
}

/* Returns whether both came to the allocator with one stack pointer. */
FRAME bool take_turns(size_t padding_bytes)
{
    KEEP(alloca(padding_bytes));
    for (volatile int i = 0; i < 2 * BLOCKS / 4; i++)
        callers[i % 2]();
    return latest_frames[0] == latest_frames[1];
}

/* An aligned frame may lie on either side of a boundary, at one of the paddings. */
static void go_through(void (*function)(size_t size))
{
    int equal = 0;
    shared = function;
    level = (uintptr_t)__builtin_frame_address(0) - 4 * KIB;
    for (size_t i = 1; i <= 4; i++)
        equal += take_turns(256 * i);
#ifdef __aarch64__ /* gcc aligns a variable there within a frame of fixed size */
    if (function == with_alignment)
        return;
#endif
    CHECK(equal >= 3);
}

static void allocas(void)
{
    go_through(with_alloca);
}

static void arrays(void)
{
    go_through(with_array);
}

static void alignments(void)
{
    go_through(with_alignment);
}

/* A read above its top faults. */
static stack_t new_stack(void)
{
    char *memory = mmap(NULL, STACK_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + STACK_BYTES, GUARD_BYTES, PROT_NONE) == 0);
    return (stack_t){.ss_sp = memory, .ss_size = STACK_BYTES};
}

/* Each runs a few times on a stack that then goes away, and once on the thread's own. */
static void coroutines(void)
{
    static ucontext_t scheduler;
    static ucontext_t coroutine;
    shared = allocate;
    for (volatile int i = 0; i < 2 * BLOCKS / 5; i++) {
        stack_t stack = new_stack();
        for (volatile int run = 0; run < 4; run++) {
            CHECK(getcontext(&coroutine) == 0);
            coroutine.uc_stack = stack;
            coroutine.uc_link = &scheduler;
            makecontext(&coroutine, callers[(i + run) % 2], 0);
            CHECK(swapcontext(&scheduler, &coroutine) == 0);
        }
        CHECK(mprotect(stack.ss_sp, STACK_BYTES, PROT_NONE) == 0);
        callers[i % 2]();
    }
}

static void on_signal(int signal)
{
    callers[signal == SIGURG]();
    KEEP(0);
}

/* Half of them are handled on a stack of their own. */
static void signals(void)
{
    stack_t stack = new_stack();
    shared = allocate;
    CHECK(sigaltstack(&stack, NULL) == 0);
    for (int i = 0; i < 2 * BLOCKS; i++) {
        int signal = i % 2 ? SIGURG : SIGUSR2;
        struct sigaction action = {.sa_handler = on_signal, .sa_flags = i / 2 % 2 ? SA_ONSTACK : 0};
        CHECK(sigaction(signal, &action, NULL) == 0 && raise(signal) == 0);
    }
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(allocas), STORY(arrays), STORY(alignments),
               STORY(coroutines), STORY(signals));
    return 0;
}
