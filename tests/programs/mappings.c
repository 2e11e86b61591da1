/* Maps memory in ways whose answers are known. Figures are in MiB. */
#include "tests/hazards/hazard.h"
#include "tests/programs/page_size.h"
#include "tests/programs/stories.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static char *checked(void *start)
{
    CHECK(start != MAP_FAILED);
    return start;
}

static char *take(size_t bytes)
{
    char *start = checked(mmap(NULL, bytes, READ_WRITE, PRIVATE, -1, 0));
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return start;
}

static char *map_pool(void)
{
    return take(64 * MIB);
}

static void map_over(char *start, size_t bytes)
{
    checked(mmap(start, bytes, READ_WRITE, PRIVATE | MAP_FIXED, -1, 0));
    madvise(start, bytes, MADV_NOHUGEPAGE);
}

/* The pool keeps 44 in three ranges, 10 of them resident. map_over has 4, all resident. */
static void parts(void)
{
    char *pool = map_pool();
    CHECK(munmap(pool + 16 * MIB, 16 * MIB - 100) == 0);
    map_over(pool + 40 * MIB, 4 * MIB);
    memset(pool + 34 * MIB, 1, 14 * MIB);
    CHECK(munmap(pool + 1, MIB) == -1 && errno == EINVAL);
    CHECK(mmap(NULL, SIZE_MAX / 2, READ_WRITE, PRIVATE, -1, 0) == MAP_FAILED && errno == ENOMEM);
}

static void commit(char *start, size_t bytes)
{
    CHECK(mprotect(start, bytes, READ_WRITE) == 0);
}

/* Of 1,024 reserved, 40 are accessible at the peak, and 28 at the end. */
static void reserves(void)
{
    char *space = checked(mmap(NULL, 1024 * MIB, PROT_NONE, PRIVATE, -1, 0));
    commit(space, 16 * MIB);
    commit(space + 8 * MIB, 24 * MIB);
    map_over(space + 512 * MIB, 8 * MIB);
    CHECK(mprotect(space, 4 * MIB, PROT_READ) == 0);
    CHECK(mprotect(space + 22 * MIB, 20 * MIB, PROT_NONE) == 0);
    checked(mmap(space + 512 * MIB, 2 * MIB, PROT_NONE, PRIVATE | MAP_FIXED, -1, 0));
}

static char *resize(char *start, size_t old_bytes, size_t new_bytes)
{
    return checked(mremap(start, old_bytes, new_bytes, MREMAP_MAYMOVE));
}

/* The peak is 128. At the end resize has 32, and a moved range has replaced half of another. */
static void moves(void)
{
    resize(resize(map_pool(), 64 * MIB, 128 * MIB), 128 * MIB, 32 * MIB);
    char *target = take(8 * MIB);
    checked(mremap(take(2 * MIB), 2 * MIB, 4 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED, target));
}

static void move_break(intptr_t bytes)
{
    CHECK((intptr_t)sbrk(bytes) != -1);
}

/* In bytes: 1,000,000 by sbrk and 500,000 by brk at the peak, and 900,000 at the end. */
static void breaks(void)
{
    free(malloc(1000));
    for (int i = 0; i < 1000; i++)
        move_break(1000);
    CHECK(brk((char *)sbrk(0) + 500000) == 0);
    move_break(-600000);
}

/* 3 of a file, and 2 each of /dev/zero, shared memory, and by the call's number. */
static void kinds(void)
{
    int file = memfd_create("file", 0);
    CHECK(ftruncate(file, 4 * MIB) == 0);
    CHECK(munmap(checked(mmap(NULL, 4 * MIB, READ_WRITE, MAP_SHARED, file, 0)), MIB) == 0);
    checked(mmap(NULL, 2 * MIB, READ_WRITE, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0));
    checked(mmap64(NULL, 2 * MIB, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    char *start = checked((void *)syscall(SYS_mmap, NULL, 3 * MIB, READ_WRITE, PRIVATE, -1, 0));
    CHECK(syscall(SYS_munmap, start, MIB) == 0);
}

/* The child inherits 48 of the parent's 64, unmaps 8 of them, and maps 1. */
static void fork_by(pid_t (*how)(void))
{
    char *pool = map_pool();
    CHECK(madvise(pool + 48 * MIB, 16 * MIB, MADV_DONTFORK) == 0);
    pid_t child = how();
    if (child == 0) {
        CHECK(munmap(pool, 8 * MIB) == 0);
        take(MIB);
        exit(0);
    }
    CHECK(wait_for(child) == 0);
}

static void forks(void)
{
    fork_by(fork);
}

static void clones(void)
{
    fork_by(raw_clone);
}

/* The child's mapping is its parent's too. */
static void vforks(void)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        map_pool(); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
}

static void holds(void)
{
    memset(map_pool(), 1, 48 * MIB);
    CHECK(munmap(take(16 * MIB), 16 * MIB) == 0);
    say("ready");
    await_end_of_input();
}

static void *allocate(void *unused)
{
    leave_live(20000, 1000);
    free(malloc(100 * MIB));
    return unused;
}

/* Whatever the allocator maps for these, the program has mapped 1. */
static void allocates(void)
{
    take(MIB);
    join(start_thread(allocate, NULL));
    allocate(NULL);
}

static void *race(void *unused)
{
    for (int i = 1; i <= 10000; i++) {
        char *start = take(PAGE);
        start = i % 3 ? start : resize(resize(start, PAGE, 4 * PAGE), 4 * PAGE, PAGE);
        if (i % 100)
            CHECK(munmap(start, PAGE) == 0);
    }
    return unused;
}

/* Four threads are given each other's addresses, and keep 100 pages each. */
static void races(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(race, NULL);
    for (int i = 0; i < 4; i++)
        join(threads[i]);
}

static volatile sig_atomic_t handled;

static void map_in_handler(int number)
{
    (void)number;
    if (handled < 500 && munmap(take(2 * PAGE), PAGE) == 0)
        handled++;
}

/* A handler interrupts heap calls and mapping calls, and keeps 500 pages. */
static void handles(void)
{
    signal(SIGALRM, map_in_handler);
    ualarm(100, 100);
    while (handled < 500) {
        churn(20);
        CHECK(munmap(take(PAGE), PAGE) == 0);
    }
    ualarm(0, 0);
}

static void map_much(void)
{
    CHECK(munmap(resize(take(MIB), MIB, 3 * MIB), 2 * MIB) == 0);
}

static void *run_cramped(void *unused)
{
    enum { ROOM_BYTES = 1536 };
    ucontext_t outer;
    ucontext_t inner;
    char *stack = checked(mmap(NULL, 2 * PAGE, PROT_NONE, PRIVATE, -1, 0));
    commit(stack + PAGE, PAGE);
    getcontext(&inner);
    inner.uc_stack = (stack_t){stack + PAGE, 0, ROOM_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, map_much, 0);
    swapcontext(&outer, &inner);
    CHECK(munmap(stack, 2 * PAGE) == 0);
    return unused;
}

/* Keeps 1 in each of two threads, from a stack with room for little but the calls themselves. */
static void cramps(void)
{
    run_cramped(NULL);
    join(start_thread(run_cramped, NULL));
}

static int is_stopping;

static void *map_until_stopped(void *unused)
{
    while (!__atomic_load_n(&is_stopping, __ATOMIC_RELAXED)) {
        char *start = take(3 * PAGE);
        CHECK(mprotect(start + PAGE, PAGE, PROT_NONE) == 0);
        commit(start + PAGE, PAGE);
        CHECK(munmap(start, 3 * PAGE) == 0);
    }
    return unused;
}

/* Each of 20 children inherits 64, and the three pages that another thread may have been at. */
static void forks_amid_calls(void)
{
    map_pool();
    pthread_t thread = start_thread(map_until_stopped, NULL);
    for (int i = 0; i < 20; i++) {
        pid_t child = i % 2 ? fork() : raw_clone();
        if (child == 0)
            _exit(munmap(take(MIB), MIB));
        CHECK(wait_for(child) == 0);
    }
    __atomic_store_n(&is_stopping, 1, __ATOMIC_RELAXED);
    join(thread);
}

/* Makes a hole, and fills it page by page. Nobody else may have moved in. */
static void refills(void)
{
    char *pool = map_pool();
    CHECK(munmap(pool, 64 * MIB) == 0);
    for (size_t at = 0; at < 64 * MIB; at += PAGE)
        CHECK(mmap(pool + at, PAGE, READ_WRITE, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0) == pool + at);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(parts), STORY(reserves), STORY(moves), STORY(breaks),
               STORY(kinds), STORY(forks), STORY(clones), STORY(vforks), STORY(holds),
               STORY(allocates), STORY(races), STORY(handles), STORY(cramps),
               STORY(forks_amid_calls), STORY(refills));
    return 0;
}
