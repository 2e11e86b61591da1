/* Forks in the way that its argument names. */
#include "interpose/platform/cpu.h"
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { SHARED_BYTES = 64 * MIB, SHARED_WORDS = SHARED_BYTES / sizeof(void *) };

static void lose_one(void)
{
    memset(malloc(1000), 0, 1000);
}

static void keep_in_shared_memory(int fd)
{
    int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0);
    CHECK(fd < 0 || ftruncate(fd, SHARED_BYTES) == 0);
    void **words = mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, flags, fd, 0);
    CHECK(words != MAP_FAILED);
    words[SHARED_WORDS / 2] = malloc(24);
}

/* A scan that read the unused pages would make the kernel fill them. */
static void shared_memory(void)
{
    int unnamed = memfd_create("shared", 0);
    keep_in_shared_memory(-1);
    keep_in_shared_memory(unnamed);
    keep_in_shared_memory(open("shared", O_RDWR | O_CREAT, S_IRWXU));
    struct stat before;
    struct stat after;
    CHECK(fstat(unnamed, &before) == 0);
    if (fork() == 0) {
        lose_one();
        return;
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    CHECK(fstat(unnamed, &after) == 0 && after.st_blocks == before.st_blocks);
}

/* The shim does not see this filter, which stands for an inherited one. */
static void shared_memory_under_filter(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(cpu_system_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&filter, 0, 0, 0) == 0);
    shared_memory();
}

enum { BALLAST_BYTES = 32 * MIB, MOST_FORKS = 100 };

static long forks;
static pid_t allocating_thread;

/* Blocks this large are in no thread's cache, so each call takes a lock that fork takes too. */
static void *allocate_for_ever(void *unused)
{
    __atomic_store_n(&allocating_thread, gettid(), __ATOMIC_RELAXED);
    for (;;)
        free(malloc(100 * KIB));
    return unused;
}

static void *fork_for_ever(void *unused)
{
    for (;; __atomic_add_fetch(&forks, 1, __ATOMIC_RELAXED)) {
        if (fork() == 0)
            cpu_system_call(SYS_exit_group, 0, 0, 0, 0, 0, 0);
        wait(NULL);
    }
    return unused;
}

static bool allocation_waits(void)
{
    char text[KIB] = "";
    snprintf(text, sizeof text, "/proc/self/task/%d/stat",
             __atomic_load_n(&allocating_thread, __ATOMIC_RELAXED));
    int fd = open(text, O_RDONLY);
    bool is_asleep = read(fd, text, sizeof text - 1) > 0 && strstr(text, ") S ");
    close(fd);
    return is_asleep;
}

/* Copying the page tables keeps the forking thread inside fork for much of its time. */
static void exit_during_fork(void)
{
    char *ballast =
        mmap(NULL, BALLAST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(ballast != MAP_FAILED);
    madvise(ballast, BALLAST_BYTES, MADV_NOHUGEPAGE);
    memset(ballast, 1, BALLAST_BYTES);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fork_for_ever, NULL) == 0);
    CHECK(pthread_create(&thread, NULL, allocate_for_ever, NULL) == 0);
    while (!allocation_waits() && __atomic_load_n(&forks, __ATOMIC_RELAXED) < MOST_FORKS)
        usleep(100);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(shared_memory), STORY(shared_memory_under_filter),
               STORY(exit_during_fork));
    return 0;
}
