/* Stories of system call filters. */
#include "heaptally.h"
#include "tests/harm/filter.h"

static char *program_path;

/* Makes any allocator get, move and return pages, for small blocks and for huge ones. */
static void work(void)
{
    use_every_size();
    free_list(written_list(16 * MIB, 400));
    free(resized(untouched(40 * MIB), 80 * MIB));
    malloc_trim(0);
}

static void filter_kills_for_other_calls(void)
{
    confine(CALLS(MALLOC_CALLS), SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
    work();
}

static void filter_fails_other_calls(void)
{
    confine(CALLS(MALLOC_CALLS), SECCOMP_RET_ERRNO | EPERM, THIS_THREAD);
    CHECK(syscall(SYS_getpgid, 0) == -1 && errno == EPERM);
    work();
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    print_to(STDOUT_FILENO, "trapped call %d\n", info->si_syscall);
}

static void filter_traps_other_calls(void)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSYS, &action, NULL) == 0);
    confine(CALLS(MALLOC_CALLS, SYS_rt_sigreturn), SECCOMP_RET_TRAP, THIS_THREAD);
    syscall(SYS_getpgid, 0);
    work();
}

/* The later one allows more, but both hold. */
static void filters_add_up(void)
{
    confine(CALLS(MALLOC_CALLS, SYS_prctl), SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
    confine(CALLS(MALLOC_CALLS, LOADER_CALLS, SERVICE_CALLS), SECCOMP_RET_KILL_PROCESS,
            THIS_THREAD);
    work();
}

static pthread_barrier_t turn;

static void *work_once_confined(void *warms_up)
{
    if (warms_up)
        shrink_thread_heap();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    use_every_size();
    free_list(written_list(4 * MIB, 400));
    return NULL;
}

/* Two of them make their first heap call under it. */
static void filter_covers_running_threads(void)
{
    pthread_t threads[3];
    pthread_barrier_init(&turn, NULL, COUNT_OF(threads) + 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(work_once_confined, i == 0 ? &turn : NULL);
    pthread_barrier_wait(&turn);
    confine(CALLS(MALLOC_CALLS, THREAD_CALLS), SECCOMP_RET_KILL_PROCESS, ALL_THREADS);
    pthread_barrier_wait(&turn);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join(threads[i]);
}

static void filter_covers_a_forked_child(void)
{
    void *inherited = written_list(MIB, 100);
    confine(CALLS(MALLOC_CALLS, FORK_CALLS), SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
    pid_t child = fork();
    free_list(inherited);
    use_every_size();
    if (child == 0)
        exit(0);
    CHECK(wait_for(child) == 0);
}

/* Only read, write and exit are left, and reading the processor's clock is a fault. */
static void strict_mode_lives_on_freed_blocks(void)
{
    void *room = written(100 * KIB);
    keep_blocks();
    free(room);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    for (size_t round = 0; round < 2000; round++)
        free_list(written_list(4 * KIB, 32 + round % 4 * 32));
    say_allocations();
    syscall(SYS_exit, 0);
}

static void refused_filter_changes_nothing(void)
{
    struct sock_filter no_verdict = {.code = BPF_LD | BPF_W | BPF_ABS};
    struct sock_filter deadly = {.code = BPF_RET, .k = SECCOMP_RET_KILL_PROCESS};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &no_verdict}) == -1);
    CHECK(errno == EINVAL);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 1 << 30, &(struct sock_fprog){1, &deadly}));
    CHECK(errno == EINVAL);
    struct sock_fprog unreadable = {1, mapped(PAGE, PROT_NONE)};
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &unreadable) == -1 && errno == EFAULT);
    use_every_size();
}

static void inherited_filter_is_obeyed(void)
{
    work();
}

static void filter_outlives_exec(void)
{
    confine(CALLS(MALLOC_CALLS, LOADER_CALLS, SERVICE_CALLS), SECCOMP_RET_KILL_PROCESS,
            THIS_THREAD);
    CHECK(execl(program_path, program_path, "inherited_filter_is_obeyed", NULL) == 0);
}

static void work_and_say_totals(void)
{
    work();
    end_story();
    struct heaptally_totals totals = {.size = sizeof totals};
    if (heaptally_stats(&totals))
        print_to(STDERR_FILENO, "totals {\"allocations\": %ld, \"live_bytes\": %ld}\n",
                 totals.allocations, totals.live_bytes);
    exit(0);
}

static void tight_filter_outlives_exec(void)
{
    confine(CALLS(MALLOC_CALLS, LOADER_CALLS), SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
    CHECK(execl(program_path, program_path, "work_and_say_totals", NULL) == 0);
}

static volatile sig_atomic_t deep_runs;

static void use_much_stack(int number)
{
    volatile char frame[200 * KIB];
    for (size_t i = 0; i < sizeof frame; i += 64)
        frame[i] = (char)number;
    deep_runs++;
}

static void handler_that_cannot_wait_has_its_own_stack(void)
{
    free(untouched(50000));
    handle(SIGALRM, use_much_stack);
    confine(CALLS(MALLOC_CALLS, THREAD_CALLS, SYS_setitimer, SYS_rt_sigreturn),
            SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
    while (deep_runs < 200) {
        int before = deep_runs;
        alarm_soon(before);
        while (deep_runs == before)
            free(untouched(50000));
    }
}

int main(int count, char **arguments)
{
    program_path = arguments[0];
    /* glibc's first call asks for random bytes. */
    free(written(1));
    TELL_STORY(count, arguments, STORY(handler_that_cannot_wait_has_its_own_stack),
               STORY(filter_kills_for_other_calls), STORY(filter_fails_other_calls),
               STORY(filter_traps_other_calls), STORY(filters_add_up),
               STORY(filter_covers_running_threads), STORY(filter_covers_a_forked_child),
               STORY(strict_mode_lives_on_freed_blocks), STORY(refused_filter_changes_nothing),
               STORY(inherited_filter_is_obeyed), STORY(filter_outlives_exec),
               STORY(work_and_say_totals), STORY(tight_filter_outlives_exec));
    end_story();
}
