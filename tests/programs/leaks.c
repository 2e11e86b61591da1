/* Loses and keeps blocks in the way that its argument names. */
#include "heaptally.h"
#include "tests/programs/page_size.h"
#include "tests/programs/stories.h"

#include <err.h>
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 256 * 1024, FAR_BLOCKS = 200, FAR_BLOCK_BYTES = 16 << 20 };

struct link {
    struct link *next;
    char padding[32];
};

static void *kept[4];
static _Thread_local void *kept_by_thread;
static sem_t ready;

static struct link *make_list(long length)
{
    struct link *head = NULL;
    while (length-- > 0) {
        struct link *link = malloc(sizeof *link);
        link->next = head;
        head = link;
    }
    return head;
}

static void lose_one(void)
{
    memset(malloc(1000), 0, 1000);
}

/* Dead frames keep copies of pointers, which a frame that is called later may not overwrite. */
static void wipe_stack(void)
{
    char frames[16 * 1024];
    explicit_bzero(frames, sizeof frames);
}

static void *map(size_t bytes, int flags, int fd)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
}

static void lists(void)
{
    kept[0] = make_list(7);
    make_list(10);
    struct link *forwards = make_list(1);
    forwards->next = make_list(1);
}

static void cycles(void)
{
    struct link *ring = make_list(3);
    ring->next->next->next = ring;
    struct link *knot = make_list(1);
    knot->next = knot;
    struct link *kept_ring = kept[0] = make_list(2);
    kept_ring->next->next = kept_ring;
}

static void interior(void)
{
    char *blocks[] = {malloc(100), calloc(1, 40 << 20), malloc(200)};
    kept[0] = blocks[0] + 99;
    kept[1] = blocks[1] + (39 << 20);
    kept[2] = blocks[2] + 200;
    kept[3] = malloc(0);
}

/* Under glibc the last of these overlaps the header that the allocator points at. */
static void last_block(void)
{
    memset(malloc(24), 0, 24);
}

static void freed_holder(void)
{
    void **holder = malloc(64);
    holder[4] = malloc(1000);
    free(holder);
    kept[0] = malloc(64);
}

static pthread_t start(void *(*work)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    if (pthread_create(&thread, attributes, work, NULL) != 0)
        abort();
    sem_wait(&ready);
    return thread;
}

static void *hold_and_block(void *unused)
{
    (void)unused;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    void *volatile on_stack = make_list(2);
    kept_by_thread = make_list(3);
    lose_one();
    wipe_stack();
    sem_post(&ready);
    poll(NULL, 0, -1);
    _exit(on_stack ? 9 : 10);
}

static void blocked_thread(void)
{
    kept_by_thread = make_list(1);
    start(hold_and_block, NULL);
}

static void given_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, map(STACK_BYTES, MAP_PRIVATE, -1), STACK_BYTES);
    start(hold_and_block, &attributes);
}

static void *hold_and_end(void *unused)
{
    (void)unused;
    void *volatile on_stack[512] = {make_list(2)};
    kept_by_thread = make_list(3);
    sem_post(&ready);
    return on_stack[1];
}

static void ended_thread(void)
{
    pthread_join(start(hold_and_end, NULL), NULL);
}

static void *hold_in_register(void *unused)
{
    static uintptr_t disguised;
    disguised = ~(uintptr_t)make_list(1);
    wipe_stack();
#ifdef __aarch64__
    __asm__ volatile("mvn x12, %0; mov v20.d[1], x12; mov x12, 1; str x12, [%1]\n"
                     "1: b 1b"
                     :
                     : "r"(disguised), "r"(&kept[0])
                     : "x12", "v20", "memory");
#else
    __asm__ volatile("mov %0, %%r12; not %%r12; movq %%r12, %%xmm9; xor %%r12d, %%r12d\n"
                     "movl $1, (%1)\n"
                     "1: pause; jmp 1b"
                     :
                     : "r"(disguised), "r"(&kept[0])
                     : "r12", "xmm9", "memory");
#endif
    return unused;
}

static void vector_register(void)
{
    sem_post(&ready);
    start(hold_in_register, NULL);
    while (!__atomic_load_n(&kept[0], __ATOMIC_ACQUIRE))
        sched_yield();
}

/* realloc moves the only pointer to a list, so stopping a thread half way would lose the list. */
static void *churn(void *unused)
{
    void **holder = malloc(8);
    *holder = make_list(2);
    sem_post(&ready);
    for (size_t turn = 0;; turn++)
        holder = realloc(holder, turn % 2 ? 64 : 20000);
    return unused;
}

static void busy_threads(void)
{
    for (int i = 0; i < 6; i++)
        start(churn, NULL);
    lose_one();
}

static void *take_snapshots(void *unused)
{
    sem_post(&ready);
    for (;;)
        heaptally_snapshot("again");
    return unused;
}

/* Some of them are waiting for their turn as the last dump begins. */
static void snapshot_threads(void)
{
    for (int i = 0; i < 4; i++)
        start(take_snapshots, NULL);
    lose_one();
}

static void *go_deaf(void *unused)
{
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    return hold_and_block(unused);
}

static void deaf_thread(void)
{
    start(go_deaf, NULL);
}

static void *outlive_first_thread(void *first)
{
    pthread_join(*(pthread_t *)first, NULL);
    lose_one();
    wipe_stack();
    exit(0);
}

static void first_thread_gone(void)
{
    static pthread_t threads[2];
    threads[0] = pthread_self();
    pthread_create(&threads[1], NULL, outlive_first_thread, &threads[0]);
    pthread_exit(NULL);
}

static void mappings(void)
{
    void **pool = map(1 << 20, MAP_PRIVATE, -1);
    pool[100000] = make_list(2);
    void **sealed = map(PAGE, MAP_PRIVATE, -1);
    *sealed = make_list(3);
    mprotect(sealed, PAGE, PROT_READ);
    *(void **)sbrk((intptr_t)PAGE) = make_list(4);
    lose_one();
}

static void unreadable_pages(void)
{
    void **guarded = kept[0] = valloc(3 * PAGE);
    guarded[2 * PAGE / sizeof *guarded] = make_list(2);
    mprotect((char *)guarded + PAGE, PAGE, PROT_NONE);
    mprotect(kept[1] = pvalloc(1), PAGE, PROT_NONE);
    int fd = memfd_create("shrinks", 0);
    if (ftruncate(fd, (off_t)(4 * PAGE)) != 0 ||
        !memset(map(4 * PAGE, MAP_SHARED, fd), 1, 4 * PAGE) || ftruncate(fd, (off_t)PAGE) != 0)
        abort();
    map(1UL << 40, MAP_PRIVATE | MAP_NORESERVE, -1);
    lose_one();
}

static void usable_size(void)
{
    void **holder = kept[0] = malloc(17);
    holder[malloc_usable_size(holder) / sizeof *holder - 1] = make_list(1);
}

static void leave_by(void (*leave)(int))
{
    void *volatile on_stack = make_list(2);
    lose_one();
    leave(on_stack == NULL);
}

static void by_exit(void)
{
    leave_by(exit);
}

static void by_underscore_exit(void)
{
    leave_by(_exit);
}

static void by_libc(void)
{
    void *volatile on_stack = make_list(2);
    lose_one();
    wipe_stack();
    errx(on_stack == NULL, "leaving");
}

static void from_coroutine(void)
{
    static ucontext_t contexts[2];
    void *volatile on_stack = make_list(1);
    getcontext(&contexts[0]);
    contexts[0].uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&contexts[0], (void (*)(void))exit, 1, on_stack == NULL);
    swapcontext(&contexts[1], &contexts[0]);
}

static void forked(void)
{
    start(hold_and_block, NULL);
    if (fork() == 0)
        make_list(3);
    else
        wait(NULL);
}

static void leave_at_once(int number)
{
    _exit(number == 0);
}

/* realloc's copy runs into a page that cannot be read. */
static void interrupted(void)
{
    char *block = valloc(2 * PAGE);
    kept[0] = valloc(2 * PAGE);
    signal(SIGSEGV, leave_at_once);
    mprotect(block, PAGE, PROT_NONE);
    kept[1] = realloc(block, 100 << 20);
    abort();
}

/* The process can then no longer open its own pagemap or mem in /proc. */
static void unprivileged(void)
{
    if (mkdir(getenv("HEAPTALLY_OUTPUT"), 0) != 0 || chmod(getenv("HEAPTALLY_OUTPUT"), 0777) != 0 ||
        chmod(".", 0755) != 0 || (geteuid() == 0 && setuid(65534) != 0 && errno != EINVAL))
        abort();
    prctl(PR_SET_DUMPABLE, 0);
    mappings();
}

static void long_list(void)
{
    kept[0] = make_list(500000);
    make_list(500000);
}

static void far_apart(void)
{
    char **ends = kept[0] = calloc(FAR_BLOCKS, sizeof *ends);
    for (int i = 0; i < FAR_BLOCKS; i++) {
        char *block = calloc(1, FAR_BLOCK_BYTES);
        ends[i] = &block[FAR_BLOCK_BYTES - 1];
    }
    ends[FAR_BLOCKS / 2] = NULL;
}

static void keep_list(struct link *list)
{
    *(void **)malloc(8) = list;
}

static void adopt_list(void)
{
    keep_list(make_list(4));
}

static void two_sites(void)
{
    adopt_list();
    make_list(2);
    lose_one();
}

int main(int count, char **arguments)
{
    sem_init(&ready, 0, 0);
    TELL_STORY(count, arguments, STORY(lists), STORY(cycles), STORY(interior), STORY(last_block),
               STORY(freed_holder), STORY(blocked_thread), STORY(given_stack), STORY(ended_thread),
               STORY(vector_register), STORY(busy_threads), STORY(snapshot_threads),
               STORY(deaf_thread), STORY(first_thread_gone), STORY(mappings),
               STORY(unreadable_pages), STORY(usable_size), STORY(by_exit),
               STORY(by_underscore_exit), STORY(by_libc), STORY(from_coroutine), STORY(forked),
               STORY(interrupted), STORY(unprivileged), STORY(long_list), STORY(far_apart),
               STORY(two_sites));
    return 0;
}
