/* Pointers that do not look like one, and words that look like one and are not. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <malloc.h>
#include <map>
#include <pthread.h>
#include <semaphore.h>
#include <string>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, STACK_BYTES = 64 * 1024, SPARE_STORAGE_ENTRIES = 14 };

static void *kept[64];

/* As full vectors do, with a lost block of the same size after each. */
static void end_pointers()
{
    static const size_t sizes[] = {16, 64, 100, 4096, 16384};
    void **next = kept;
    for (size_t size : sizes) {
        char *blocks[] = {(char *)malloc(size),
                          (char *)malloc(size),
                          (char *)realloc(malloc(1), size),
                          (char *)realloc(malloc(1), size),
                          (char *)aligned_alloc(32, size),
                          (char *)aligned_alloc(32, size)};
        for (size_t i = 0; i < 6; i += 2) {
            *next++ = blocks[i];
            *next++ = blocks[i] + size;
            *next++ = blocks[i] + malloc_usable_size(blocks[i]);
        }
    }
}

static ucontext_t contexts[2];

/* No result is ever stored here, but a variadic function saves the registers. */
static void lose_and_wait()
{
#pragma GCC diagnostic ignored "-Wunused-result"
    malloc(100);
    realloc(calloc(1, 100), 5000);
    malloc_usable_size(memalign(64, 200));
    snprintf(nullptr, 0, "nothing");
    swapcontext(&contexts[1], &contexts[0]);
}

static void fiber()
{
    getcontext(&contexts[1]);
    contexts[1].uc_stack = {malloc(STACK_BYTES), 0, STACK_BYTES};
    makecontext(&contexts[1], lose_and_wait, 0);
    swapcontext(&contexts[0], &contexts[1]);
    calloc(1, 100); /* where the one was that realloc has moved */
}

static void tagged()
{
    uintptr_t link = 0;
    for (uintptr_t tag = 1; tag <= 10; tag++) {
        auto *node = (uintptr_t *)malloc(40);
        *node = link;
        link = (uintptr_t)node | tag << 48 | (tag & 1) << 63 | (tag & 7);
    }
    kept[0] = (void *)link;
    kept[1] = (void *)~(uintptr_t)malloc(300);
}

static void packed()
{
    char *small = (char *)(kept[0] = malloc(100));
    char *large = (char *)(kept[1] = valloc(3 * PAGE));
    for (char *place :
         {small + 1, small + 12, small + 92, large + PAGE - 3, large + 2 * PAGE + 7}) {
        void *block = malloc(50);
        memcpy(place, &block, sizeof block);
    }
    void *inside = (char *)malloc(300) + 16;
    memcpy(small + 33, &inside, sizeof inside);
}

template <size_t alignment> struct alignas(alignment) element {
    ~element()
    {
        kept[9] = this;
    }
};

static void empty_arrays()
{
    kept[0] = new element<8>[0];
    kept[1] = new element<16>[0];
    kept[2] = new element<64>[0];
    kept[3] = (char *)memset(malloc(8), 1, 8) + 8;
    kept[4] = (char *)calloc(1, 64) + 64;
}

/* Each leaves a pointer in bytes that the program has not written since. */
static void leftovers()
{
    auto holding = [](void *block, size_t at) {
        ((void **)block)[at] = malloc(1000);
        return block;
    };
    kept[0] = realloc(holding(malloc(56), 6), 48);
    kept[1] = realloc(realloc(holding(malloc(600), 70), 100), 600);
    free(holding(aligned_alloc(64, 192), 20));
    kept[2] = aligned_alloc(64, 192);
    void *small = malloc(10);
    free(holding(malloc(30000), 2000));
    kept[3] = realloc(small, 30000);
}

static const char *plugin;
static sem_t ready;

static void use_another_plugin()
{
    static int copies;
    std::string path = "./copy" + std::to_string(getpid()) + "." + std::to_string(copies++);
    std::ofstream(path) << std::ifstream(plugin).rdbuf();
    ((int (*)())dlsym(dlopen(path.c_str(), RTLD_NOW), "plugin_count_visit"))();
}

static void *fill_storage_table(void *)
{
    for (int i = 0; i < SPARE_STORAGE_ENTRIES; i++)
        use_another_plugin();
    char frames[32 * 1024];
    explicit_bzero(frames, sizeof frames);
    sem_post(&ready);
    for (;;)
        pause();
}

/* The thread's table is just full, and has a size that depends on the plugins before it. */
static void storage_table(int earlier_plugins)
{
    pthread_t thread;
    while (earlier_plugins-- > 0)
        use_another_plugin();
    sem_init(&ready, 0, 0);
    pthread_create(&thread, nullptr, fill_storage_table, nullptr);
    sem_wait(&ready);
}

int main(int count, char **arguments)
{
    static const std::map<std::string, void (*)()> stories = {
        {"end_pointers", end_pointers}, {"fiber", fiber},   {"tagged", tagged},
        {"empty_arrays", empty_arrays}, {"packed", packed}, {"leftovers", leftovers}};
    if (count == 2) {
        stories.at(arguments[1])();
    } else {
        plugin = arguments[1];
        storage_table(atoi(arguments[2]));
    }
}
