/* A C program loads a C++ library that throws, calls pthread_exit and is cancelled. Every
 * destructor must run. No exception object stays live, only 1,000 blocks of 4,001 bytes. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>

typedef void *thread_function(void *);

static int destructors_run_by(void *library, const char *name, int cancel)
{
    thread_function *function = (thread_function *)dlsym(library, name);
    pthread_t thread;
    void *result;
    int destroyed = 0;
    CHECK(function != NULL && pthread_create(&thread, NULL, function, &destroyed) == 0);
    CHECK(!cancel || pthread_cancel(thread) == 0);
    CHECK(pthread_join(thread, &result) == 0);
    CHECK(result == (cancel ? PTHREAD_CANCELED : NULL));
    return destroyed;
}

int main(void)
{
    void *library = dlopen(beside_executable("cancel_and_throw_plugin.so"), RTLD_NOW);
    CHECK(library != NULL);
    CHECK(destructors_run_by(library, "plugin_throw", 0) == 1000);
    CHECK(destructors_run_by(library, "plugin_exit", 0) == 1);
    CHECK(destructors_run_by(library, "plugin_await_cancel", 1) == 1);
    say("1002 destructors ran");
    return 0;
}
