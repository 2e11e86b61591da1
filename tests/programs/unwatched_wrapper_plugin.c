/* Wraps malloc, and none of its kin. */
#include <dlfcn.h>
#include <stdlib.h>

void *malloc(size_t bytes)
{
    static void *(*next)(size_t);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "malloc");
    return next(bytes);
}
