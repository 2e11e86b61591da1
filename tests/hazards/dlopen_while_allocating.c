/* Loads and unloads a library 200 times while one thread allocates and another allocates inside
 * dl_iterate_phdr. Nothing may deadlock. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

static atomic_bool stop;

static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    free(strdup(info->dlpi_name));
    churn(8);
    return 0;
}

static void *list_libraries(void *unused)
{
    for (int i = 0; i < 20000 && !stop; i++) {
        dl_iterate_phdr(visit, NULL);
        usleep(20);
    }
    return unused;
}

static void *allocate(void *unused)
{
    for (int i = 0; i < 20000 && !stop; i++) {
        churn(100);
        usleep(20);
    }
    return unused;
}

int main(void)
{
    const char *path = beside_executable("dlopen_while_allocating_plugin.so");
    pthread_t lister = start_thread(list_libraries, NULL);
    pthread_t allocator = start_thread(allocate, NULL);
    for (int i = 0; i < 200; i++) {
        void *library = dlopen(path, RTLD_NOW);
        CHECK(library != NULL);
        int *ready = dlsym(library, "plugin_ready");
        CHECK(ready != NULL && *ready == 1);
        stagger(i);
        CHECK(dlclose(library) == 0);
    }
    stop = 1;
    join(lister);
    join(allocator);
    say("200 loads finished");
    return 0;
}
