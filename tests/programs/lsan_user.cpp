/* A program that was written for LeakSanitizer. Its hooks answer from the environment. */
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <map>
#include <poll.h>
#include <pthread.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-result"
#define WEAK __attribute__((weak))
#define REQUIRE(condition) ((condition) ? (void)0 : (void)(puts(#condition), exit(1)))

extern "C" {
WEAK void __lsan_disable();
WEAK void __lsan_enable();
WEAK void __lsan_ignore_object(const void *address);
WEAK void __lsan_register_root_region(const void *start, size_t bytes);
WEAK void __lsan_unregister_root_region(const void *start, size_t bytes);
WEAK void __lsan_do_leak_check();
WEAK int __lsan_do_recoverable_leak_check();

const char *__lsan_default_options()
{
    return getenv("OPTIONS");
}

const char *__lsan_default_suppressions()
{
    return getenv("SUPPRESSIONS");
}

int __lsan_is_turned_off()
{
    return getenv("TURNED_OFF") != nullptr;
}
}

enum { PAGE = 4096 };

static void *kept;
static const char *argument;

static void wipe_stack()
{
    char frames[16 * 1024];
    explicit_bzero(frames, sizeof frames);
}

static void *holding(void *holder, void *held)
{
    *(void **)holder = held;
    return holder;
}

static void ignored()
{
    __lsan_ignore_object(holding(malloc(1000), malloc(2000)));
    __lsan_ignore_object((char *)malloc(3 << 20) + (2 << 20));
    __lsan_ignore_object(&kept);
    __lsan_ignore_object(nullptr);
    void *reused = malloc(300);
    __lsan_ignore_object(reused);
    free(reused);
    malloc(300);
}

static void *lose_20(void *)
{
    malloc(20);
    return nullptr;
}

static void disabled()
{
    pthread_t thread;
    kept = malloc(4000);
    __lsan_disable();
    __lsan_disable();
    __lsan_enable();
    holding(malloc(1000), kept);
    pthread_create(&thread, nullptr, lose_20, nullptr);
    pthread_join(thread, nullptr);
    __lsan_enable();
    kept = nullptr;
    malloc(300);
}

static void *page_holding(size_t bytes, void *address)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
    return holding(mmap(address, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0), malloc(bytes));
}

static void regions()
{
    /* Otherwise no root: a file's page that cannot be written, after a hole. */
    char *file = (char *)mmap(nullptr, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE,
                              open("/proc/self/exe", O_RDONLY), 0);
    holding(file + PAGE, malloc(1000));
    mprotect(file + PAGE, PAGE, PROT_READ);
    __lsan_register_root_region(file, 2 * PAGE);
    void *pages[] = {page_holding(300, nullptr), page_holding(2000, nullptr),
                     page_holding(20, nullptr)};
    __lsan_register_root_region(pages[1], PAGE);
    for (void *page : pages) {
        __lsan_register_root_region(page, PAGE);
        __lsan_unregister_root_region(page, PAGE);
    }
    page_holding(4000, pages[2]);
    munmap(file, PAGE);
}

static void checked_early()
{
    kept = malloc(1000);
    malloc(300);
    wipe_stack();
    __lsan_do_leak_check();
    kept = nullptr;
    malloc(2000);
    __lsan_do_leak_check();
}

static void InitModule(int bytes)
{
    malloc((size_t)bytes);
}

static void ReInitModule(int bytes)
{
    calloc(1, (size_t)bytes);
}

static void two_modules()
{
    InitModule(5000);
    ReInitModule(300);
}

static void checked_in_passing()
{
    printf("%d", __lsan_do_recoverable_leak_check());
    InitModule(5000);
    wipe_stack();
    printf("%d", __lsan_do_recoverable_leak_check());
    ReInitModule(300);
    wipe_stack();
    printf("%d", __lsan_do_recoverable_leak_check());
}

static std::atomic<int> sleeper_id;
static int channel[2];

static void *hold_and_poll(void *)
{
    void *volatile held = malloc(100);
    pollfd wanted = {channel[0], POLLIN, 0};
    sleeper_id = gettid();
    REQUIRE(poll(&wanted, 1, 3600 * 1000) == 1);
    free(held);
    return nullptr;
}

static void await_sleeper()
{
    for (char state = 0; state != 'S'; sched_yield()) {
        FILE *file =
            fopen(("/proc/self/task/" + std::to_string(sleeper_id) + "/stat").c_str(), "r");
        if (file) {
            fscanf(file, "%*d %*s %c", &state);
            fclose(file);
        }
    }
}

static void beside_sleeper()
{
    pthread_t thread;
    pipe(channel);
    pthread_create(&thread, nullptr, hold_and_poll, nullptr);
    for (int i = 0; i < 5; i++) {
        await_sleeper();
        REQUIRE(__lsan_do_recoverable_leak_check() == 0);
    }
    write(channel[1], "", 1);
    pthread_join(thread, nullptr);
}

static void *churn_and_check(void *)
{
    for (size_t turn = 0; turn < 4000; turn++) {
        void *holder = realloc(holding(malloc(8), malloc(turn)), 8 + turn);
        REQUIRE(turn % 1000 != 0 || __lsan_do_recoverable_leak_check() == 0);
        free(*(void **)holder);
        free(holder);
    }
    return nullptr;
}

static void checked_by_threads()
{
    pthread_t threads[3];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, churn_and_check, nullptr);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
}

/* Each size is a bit of its own. */
static void entry_points()
{
    void *aligned;
    malloc(1);
    calloc(1, 2);
    realloc(kept, 4);
    realloc(malloc(1), 8);
    posix_memalign(&aligned, 8, 16);
    aligned_alloc(32, 32);
    new char[64];
    strdup(std::string(127, 'x').c_str());
}

static void *make_outer(void *held)
{
    return holding(malloc(16), held);
}

static void *make_known(void *held)
{
    return holding(malloc(16), held);
}

static void *make_inner(void *held)
{
    return holding(malloc(16), held);
}

/* Whichever way addresses go, in one ring the known block is not the first. */
static void rings()
{
    void *first = make_inner(nullptr);
    holding(first, make_known(make_inner(first)));
    first = make_known(nullptr);
    holding(first, make_inner(make_inner(first)));
}

static void known_in_the_middle()
{
    make_outer(make_known(make_inner(make_inner(nullptr))));
}

static void forked()
{
    InitModule(5000);
    if (fork() > 0)
        wait(nullptr);
}

static void unloaded()
{
    void *plugin = dlopen(argument, RTLD_NOW);
    ((void *(*)())dlsym(plugin, "plugin_allocate"))();
    dlclose(plugin);
    ReInitModule(300);
}

static void empty_blocks()
{
    for (int i = 0; i < 10; i++)
        InitModule(0);
}

int main(int, char **arguments)
{
#define STORY(name) \
    {               \
#name, name \
    }
    static const std::map<std::string, void (*)()> stories = {STORY(ignored),
                                                              STORY(disabled),
                                                              STORY(regions),
                                                              STORY(checked_early),
                                                              STORY(two_modules),
                                                              STORY(checked_in_passing),
                                                              STORY(beside_sleeper),
                                                              STORY(checked_by_threads),
                                                              STORY(entry_points),
                                                              STORY(rings),
                                                              STORY(known_in_the_middle),
                                                              STORY(forked),
                                                              STORY(unloaded),
                                                              STORY(empty_blocks)};
    argument = arguments[2];
    stories.at(arguments[1])();
}
