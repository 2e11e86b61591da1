/* At its first line of input, frees blocks through a library's variable that holds `free`, as
 * libxml2's users do. The executable has its own copy of that variable. */
#include <dlfcn.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100 };

static void free_through_hook(void)
{
    void *blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = malloc(444);
    for (int i = 0; i < COUNT; i++)
        ((void (*)(void *))error_print_progname)(blocks[i]);
}

int main(void)
{
    char order[64];
    error_print_progname = (void (*)(void))dlsym(RTLD_NEXT, "free");
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    for (int done = 0; printf("done %d\n", done) && scanf("%63s", order) == 1; done++)
        free_through_hook();
    return 0;
}
