/* Loads a library by bare name through the executable's RUNPATH, and it must really unload again.
 * 1,000 blocks of 4,001 bytes stay live, allocated by plugin_fill_cache in the unloaded code. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>

static const char name[] = "dlclose_before_exit_plugin.so";

int main(void)
{
    void *found_by_runpath = dlopen(name, RTLD_NOW);
    CHECK(found_by_runpath != NULL);
    int (*fill_cache)(void) = (int (*)(void))dlsym(found_by_runpath, "plugin_fill_cache");
    CHECK(fill_cache != NULL && fill_cache() == 1000);
    CHECK(dlclose(found_by_runpath) == 0);
    CHECK(dlopen(name, RTLD_NOW | RTLD_NOLOAD) == NULL);
    churn(500);
    say("library unloaded");
    return 0;
}
