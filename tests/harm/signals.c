/* Stories of handlers that interrupt heap calls. Each does only what glibc always survives. */
#include "tests/harm/story.h"

#include <semaphore.h>
#include <setjmp.h>
#include <sys/ptrace.h>

static volatile sig_atomic_t interruptions;

static void *held[256];

/* Some of these calls go to the kernel. */
static void replace_a_block(void)
{
    static uint64_t state;
    void **place = &held[random_below(&state, COUNT_OF(held))];
    free(*place);
    *place = untouched(1 + random_below(&state, (size_t)64 << random_below(&state, 13)));
}

static void free_held_blocks(void)
{
    for (size_t i = 0; i < COUNT_OF(held); i++)
        free(held[i]);
}

/* The handler counts its runs in `interruptions`. */
static void interrupt(void (*step)(void), void (*handler)(int), int times)
{
    handle(SIGALRM, handler);
    while (interruptions < times) {
        int before = interruptions;
        alarm_soon(before);
        while (interruptions == before)
            step();
    }
}

/* glibc serves this from a list that no other size touches, with no lock. */
static void reuse_small_block(void)
{
    free(untouched(24));
}

static void allocate_other_sizes(int number)
{
    (void)number;
    int saved_errno = errno;
    free(resized(written(200 + (size_t)interruptions * 97 % 70000), 300));
    interruptions++;
    errno = saved_errno;
}

static void handler_allocates(void)
{
    reuse_small_block();
    interrupt(reuse_small_block, allocate_other_sizes, 500);
}

static pid_t (*fork_function)(void);
static volatile sig_atomic_t is_child;

/* Every other child goes back into the heap call that was interrupted. */
static void fork_and_wait(int number)
{
    (void)number;
    int saved_errno = errno;
    pid_t child = fork_function();
    if (child == 0 && interruptions % 2)
        _exit(0);
    is_child = child == 0;
    CHECK(is_child || wait_for(child) == 0);
    interruptions += !is_child;
    errno = saved_errno;
}

static void replace_or_end_child(void)
{
    replace_a_block();
    if (is_child) {
        use_every_size();
        _exit(0);
    }
}

static void interrupt_with(pid_t (*chosen_fork)(void))
{
    fork_function = chosen_fork;
    interrupt(replace_or_end_child, fork_and_wait, 40);
    free_held_blocks();
}

static void handler_forks(void)
{
    interrupt_with(fork);
}

static void handler_forks_without_fork_handlers(void)
{
    interrupt_with(_Fork);
}

static void exit_at_once(int number)
{
    (void)number;
    exit(0);
}

static void handler_exits(void)
{
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            replace_a_block();
            handle(SIGALRM, exit_at_once);
            alarm_soon(i);
            for (;;)
                replace_a_block();
        }
        CHECK(wait_for(child) == 0);
    }
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    (void)number;
    siglongjmp(way_out, 1);
}

/* A jump may spoil glibc's list for one size, so no size is used again. */
static void handler_jumps_out(void)
{
    static size_t bytes;
    handle(SIGALRM, jump_out);
    for (bytes = 24; bytes < 500; bytes += 16) {
        free(untouched(bytes));
        if (sigsetjmp(way_out, true))
            continue;
        alarm_soon((int)bytes);
        for (;;)
            free(untouched(bytes));
    }
    free_list(written_list(4 * MIB, 2000));
}

enum { BURSTS = 200, BURST_SIGNALS = 5 };

static char signal_stack[64 * KIB];
static sem_t burst_arrived;

static bool is_blocked(int number)
{
    sigset_t blocked;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0);
    return sigismember(&blocked, number);
}

static bool is_on_signal_stack(void)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)signal_stack < sizeof signal_stack;
}

static void use_signal_stack(void)
{
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

static void on_queued(int number, siginfo_t *info, void *context)
{
    const sigset_t *interrupted_mask = &((ucontext_t *)context)->uc_sigmask;
    CHECK(number == SIGRTMIN && info->si_code == SI_QUEUE && info->si_pid == getpid());
    CHECK(info->si_value.sival_int == interruptions);
    CHECK(is_on_signal_stack());
    CHECK(is_blocked(number) && is_blocked(SIGHUP) && is_blocked(SIGWINCH) && !is_blocked(SIGTERM));
    CHECK(sigismember(interrupted_mask, SIGWINCH) && !sigismember(interrupted_mask, SIGHUP));
    if (++interruptions % BURST_SIGNALS == 0)
        sem_post(&burst_arrived);
}

static void *send_bursts(void *target)
{
    mask_signal(SIG_BLOCK, SIGRTMIN);
    for (int value = 0; value < BURSTS * BURST_SIGNALS;) {
        usleep(50);
        for (int i = 0; i < BURST_SIGNALS; i++, value++) {
            union sigval sent = {.sival_int = value};
            CHECK((target ? pthread_sigqueue(*(pthread_t *)target, SIGRTMIN, sent)
                          : sigqueue(getpid(), SIGRTMIN, sent)) == 0);
        }
        sem_wait(&burst_arrived);
    }
    return NULL;
}

static void receive_bursts(pthread_t *target)
{
    struct sigaction action = {.sa_sigaction = on_queued, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGHUP);
    CHECK(sigaction(SIGRTMIN, &action, NULL) == 0);
    use_signal_stack();
    mask_signal(SIG_BLOCK, SIGWINCH);
    sem_init(&burst_arrived, 0, 0);
    pthread_t sender = start_thread(send_bursts, target);
    while (interruptions < BURSTS * BURST_SIGNALS)
        replace_a_block();
    join(sender);
    CHECK(is_blocked(SIGWINCH) && !is_blocked(SIGHUP) && !is_blocked(SIGRTMIN));
    free_held_blocks();
}

static void signals_queued_for_the_process_keep_their_order(void)
{
    receive_bursts(NULL);
}

static void signals_queued_for_the_thread_keep_their_order(void)
{
    receive_bursts(&(pthread_t){pthread_self()});
}

static const int flag_sets[] = {
    0, SA_NODEFER, (int)SA_RESETHAND, SA_ONSTACK | SA_RESTART, (int)(SA_RESETHAND | SA_NODEFER),
};

static int current_flags(void)
{
    return flag_sets[(size_t)interruptions % COUNT_OF(flag_sets)];
}

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)context;
    struct sigaction now;
    CHECK(info->si_signo == SIGALRM && info->si_code == SI_KERNEL);
    CHECK(is_blocked(number) == !(current_flags() & SA_NODEFER));
    CHECK(is_on_signal_stack() == !!(current_flags() & SA_ONSTACK));
    CHECK(sigaction(number, NULL, &now) == 0);
    CHECK(current_flags() & (int)SA_RESETHAND ? now.sa_handler == SIG_DFL
                                              : now.sa_sigaction == on_timer);
    interruptions++;
}

static void handlers_keep_their_flags(void)
{
    enum { FLAGS = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART | (int)SA_RESETHAND };
    use_signal_stack();
    for (int round = 0; round < 300; round++) {
        struct sigaction set = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | current_flags()};
        struct sigaction seen;
        CHECK(sigaction(SIGALRM, &set, NULL) == 0 && sigaction(SIGALRM, NULL, &seen) == 0);
        CHECK(seen.sa_sigaction == on_timer && (seen.sa_flags & FLAGS) == set.sa_flags);
        alarm_soon(round);
        while (interruptions == round)
            replace_a_block();
        CHECK(!is_blocked(SIGALRM));
    }
    free_held_blocks();
}

static char *guarded_page;

static void open_guarded_page(int number)
{
    (void)number;
    CHECK(mprotect(guarded_page, PAGE, PROT_READ | PROT_WRITE) == 0);
}

/* As a collector's barrier does. A fault cannot wait for the end of the call. */
static void handler_mends_a_fault_inside_realloc(void)
{
    const size_t bytes = 5 * PAGE;
    char *block = written(bytes);
    void *neighbour = written(bytes);
    guarded_page = (char *)round_up((size_t)block + PAGE, PAGE);
    handle(SIGSEGV, open_guarded_page);
    CHECK(mprotect(guarded_page, PAGE, PROT_NONE) == 0);
    block = resized(block, 4 * (size_t)bytes);
    for (size_t i = 0; i < bytes; i++)
        CHECK(block[i] == 0x5a);
    free(block);
    free(neighbour);
}

static void count_interruption(int number)
{
    (void)number;
    interruptions++;
}

/* The suite takes it from here, an instruction at a time. */
static void stop_before_leaving(void)
{
    handle(SIGUSR1, count_interruption);
    end_story();
    CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    raise(SIGTRAP);
}

static void snapshot_signal_meets_exit(void)
{
    stop_before_leaving();
    exit(0);
}

static void snapshot_signal_meets_immediate_exit(void)
{
    stop_before_leaving();
    _exit(0);
}

static void repeat_signal(int number, long period_ns)
{
    timer_t timer;
    struct timespec period = {.tv_nsec = period_ns};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
}

static void allocate_beside_a_pattern(int number)
{
    volatile int pattern[128];
    for (size_t i = 0; i < COUNT_OF(pattern); i++)
        pattern[i] = number;
    free(untouched(100000));
    for (size_t i = 0; i < COUNT_OF(pattern); i++)
        CHECK(pattern[i] == number);
}

static void handler_allocates_on_the_signal_stack(void)
{
    struct sigaction action = {.sa_handler = allocate_beside_a_pattern, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL) == 0);
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0);
    action.sa_handler = count_interruption;
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    repeat_signal(SIGALRM, 200000);
    while (interruptions < 500)
        CHECK(raise(SIGUSR2) == 0);
    mask_signal(SIG_BLOCK, SIGALRM);
}

/* Each has a size of its own, which glibc serves with no lock. */
static void reuse_own_size(int number)
{
    size_t bytes = number == SIGALRM ? 100 : 200;
    for (int i = 0; i < (number == SIGALRM ? 100 : 1); i++)
        free(untouched(bytes));
    interruptions++;
}

static void handlers_allocate_within_each_other(void)
{
    const int numbers[] = {SIGALRM, SIGUSR2};
    reuse_small_block();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        reuse_own_size(numbers[i]);
        handle(numbers[i], reuse_own_size);
    }
    repeat_signal(SIGALRM, 151000);
    repeat_signal(SIGUSR2, 97000);
    while (interruptions < 4000)
        reuse_small_block();
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        mask_signal(SIG_BLOCK, numbers[i]);
}

static void *fork_once(void *id)
{
    *(atomic_int *)id = gettid();
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK(wait_for(child) == 0);
    return NULL;
}

static void *flush_all(void *id)
{
    *(atomic_int *)id = gettid();
    CHECK(fflush(NULL) == 0);
    return NULL;
}

static pthread_t start_until_it_sleeps(void *(*run)(void *id))
{
    static atomic_int id;
    char path[64];
    char state[256] = "";
    id = 0;
    pthread_t thread = start_thread(run, &id);
    while (!strstr(state, ") S ")) {
        usleep(1000);
        snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
        int file = open(path, O_RDONLY);
        if (file >= 0)
            CHECK(read(file, state, sizeof state - 1) > 0 && close(file) == 0);
    }
    return thread;
}

/* As a collector stops the world, while one thread holds stdio's list and another wants to fork. */
static void handler_runs_while_fork_waits(void)
{
    handle(SIGUSR2, count_interruption);
    flockfile(stdout);
    pthread_t flusher = start_until_it_sleeps(flush_all);
    pthread_t forker = start_until_it_sleeps(fork_once);
    CHECK(pthread_kill(forker, SIGUSR2) == 0);
    while (!interruptions)
        usleep(1000);
    funlockfile(stdout);
    join(flusher);
    join(forker);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(handler_allocates_on_the_signal_stack),
               STORY(handlers_allocate_within_each_other), STORY(handler_runs_while_fork_waits),
               STORY(handler_allocates), STORY(handler_forks),
               STORY(handler_forks_without_fork_handlers), STORY(handler_exits),
               STORY(handler_jumps_out), STORY(signals_queued_for_the_process_keep_their_order),
               STORY(signals_queued_for_the_thread_keep_their_order),
               STORY(handlers_keep_their_flags), STORY(handler_mends_a_fault_inside_realloc),
               STORY(snapshot_signal_meets_exit), STORY(snapshot_signal_meets_immediate_exit));
    end_story();
}
