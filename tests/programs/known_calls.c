/* Makes a known sequence of heap calls, chosen by its argument, and nothing else. */
#include "heaptally.h"
#include "tests/programs/stories.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : _exit(__LINE__ % 200 + 1))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
void __libc_free(void *block);

static void *volatile kept;

static void *exported(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    EXPECT(function);
    return function;
}

/* 14 allocations of 9,392 bytes in all, and 5 frees that leave 8,892. */
static void call_every_entry_point(void)
{
    void (*free_sized)(void *, size_t) = exported("free_sized");
    void (*free_aligned_sized)(void *, size_t, size_t) = exported("free_aligned_sized");
    void *block;
    free_sized(malloc(100), 100);
    free_aligned_sized(aligned_alloc(64, 100), 64, 100);
    kept = realloc(calloc(10, 10), 100);
    __libc_free(__libc_realloc(__libc_malloc(100), 100));
    kept = __libc_calloc(4, 25);
    kept = memalign(256, 100);
    kept = __libc_memalign(32, 100);
    EXPECT(posix_memalign(&block, 128, 100) == 0);
    kept = valloc(100);
    kept = __libc_valloc(100);
    kept = pvalloc(100);
    kept = __libc_pvalloc(100);
}

/* 7 failures, and 4,098 blocks that are all freed. */
static void try_the_edges(void)
{
    static volatile size_t huge = SIZE_MAX / 2;
    void *block = malloc(0);
    EXPECT(block && !malloc(huge) && errno == ENOMEM);
    EXPECT(!calloc(huge, 3) && !realloc(block, huge) && !valloc(huge));
    EXPECT(!memalign(huge + 2, 1) && errno == EINVAL);
    EXPECT(posix_memalign(&block, 24, 1) == EINVAL && posix_memalign(&block, 64, huge) == ENOMEM);
    EXPECT(realloc(block, 0) == NULL);
    free(NULL);
    for (size_t size = 0; size <= 4096; size++) {
        unsigned char *bytes = calloc(1, size);
        EXPECT((uintptr_t)bytes % 16 == 0 && malloc_usable_size(bytes) >= size);
        EXPECT(size == 0 || (bytes[0] == 0 && bytes[size - 1] == 0));
        memset(bytes, 0xff, malloc_usable_size(bytes));
        free(bytes);
    }
}

static void *name_itself_late(void *how)
{
    kept = malloc(1000);
    if (strcmp(how, "setname") == 0)
        pthread_setname_np(pthread_self(), how);
    else if (strcmp(how, "prctl") == 0)
        prctl(PR_SET_NAME, how);
    else
        EXPECT(write(open("/proc/thread-self/comm", O_WRONLY), how, strlen(how)) > 0);
    kept = malloc(24);
    return NULL;
}

static void name_threads(void)
{
    static char ways[][16] = {"setname", "prctl", "\"\\\n\033[2J\xff"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, name_itself_late, ways[i]) == 0);
        pthread_join(thread, NULL);
    }
}

static void nest_phases(void)
{
    heaptally_phase_begin("load");
    void *input = malloc(50000);
    heaptally_phase_begin("index");
    free(malloc(20000));
    kept = malloc(300);
    heaptally_phase_end();
    kept = malloc(40);
    heaptally_phase_end();
    free(input);
}

static void misuse_phases(void)
{
    heaptally_phase_end();
    heaptally_phase_begin(NULL);
    heaptally_phase_begin("\"\\\n\033]0;title\a\xff\xc2");
    kept = malloc(5000);
    for (int depth = 0; depth < 1000; depth++)
        heaptally_phase_begin("deep");
    for (int depth = 0; depth < 1000; depth++)
        heaptally_phase_end();
    kept = malloc(600);
}

static void fork_inside_a_phase(void)
{
    heaptally_phase_begin("serve");
    void *shared = malloc(7000);
    kept = malloc(12);
    if (fork() == 0) {
        kept = malloc(500);
        free(shared);
        heaptally_phase_end();
        kept = malloc(30);
        exit(0);
    }
    wait(NULL);
}

static void allocate_at_exit(void)
{
    kept = malloc(333);
}

static void live_through_every_phase(void)
{
    kept = malloc(222);
    atexit(allocate_at_exit);
}

__attribute__((constructor)) static void before_main(int count, char **arguments)
{
    if (count == 2 && strcmp(arguments[1], "automatic") == 0)
        kept = malloc(111);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, {"entry_points", call_every_entry_point}, {"edges", try_the_edges},
               {"names", name_threads}, {"phases", nest_phases}, {"misuse", misuse_phases},
               {"fork", fork_inside_a_phase}, {"automatic", live_through_every_phase});
    return 0;
}
