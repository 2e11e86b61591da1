/* Loads 20 libraries with thread-local data while a thread runs, so the loader allocates, grows and
 * frees that thread's tables inside __tls_get_addr. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum { LIBRARIES = 20 };

/* The loader takes each copy of a file for another library. */
static void *load_copy(void)
{
    char path[32];
    int original = open(beside_executable("dynamic_tls_plugin.so"), O_RDONLY);
    int copy = memfd_create("plugin", 0);
    CHECK(sendfile(copy, original, NULL, MIB) > 0 && close(original) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    return dlopen(path, RTLD_NOW);
}

static void *use_libraries(void *unused)
{
    void *libraries[LIBRARIES];
    for (int i = 0; i < LIBRARIES; i++) {
        libraries[i] = load_copy();
        CHECK(libraries[i] != NULL);
        int (*count_visit)(void) = dlsym(libraries[i], "plugin_count_visit");
        CHECK(count_visit() == 1);
        leave_live(25, 4001);
        CHECK(count_visit() == 2);
    }
    for (int i = 0; i < LIBRARIES; i++)
        CHECK(dlclose(libraries[i]) == 0);
    return unused;
}

/* A stack of the program's own is not cached, so its thread's tables are freed at the join. */
static void run_thread(void)
{
    static _Alignas(64) char stack[MIB];
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    CHECK(pthread_create(&thread, &attributes, use_libraries, NULL) == 0);
    join(thread);
}

int main(void)
{
    run_thread();
    run_thread();
    say("thread-local data stayed apart");
    return 0;
}
