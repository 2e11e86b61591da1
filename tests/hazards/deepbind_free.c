/* Passes blocks both ways between itself, libc and a library loaded with RTLD_DEEPBIND. Either side
 * must be able to free them. 1,000 blocks of 4,001 bytes from the library stay live. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>

int main(void)
{
    const char *path = beside_executable("deepbind_free_plugin.so");
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    CHECK(library != NULL);
    char *(*replace)(char *) = (char *(*)(char *))dlsym(library, "plugin_replace");
    CHECK(replace != NULL);
    for (int i = 0; i < 2000; i++) {
        char *text = replace(strdup("host"));
        CHECK(strcmp(text, "host and plugin") == 0);
        if (i % 2 == 0)
            free(text);
    }
    say("2000 blocks crossed the boundary");
    return 0;
}
