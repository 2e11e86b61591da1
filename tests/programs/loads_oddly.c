/* Loads a plugin from a file that goes, from memory, or into a namespace of its own.
 * Usage: loads_oddly PLUGIN STEP... */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static const char *path;
static int memory = -1;
static void *plugin;

static int copy_to_memory(void)
{
    static char link[64];
    memory = memfd_create("cargo", 0);
    int file = open(path, O_RDONLY);
    snprintf(link, sizeof link, "/proc/self/fd/%d", memory);
    path = link;
    return sendfile(memory, file, NULL, 1 << 30) <= 0 || close(file) != 0;
}

static int load_after_libc(void)
{
    Lmid_t space;
    void *libc = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_LAZY);
    return !libc || dlinfo(libc, RTLD_DI_LMID, &space) != 0 ||
           !(plugin = dlmopen(space, path, RTLD_LAZY));
}

static int take_step(const char *step)
{
    if (strcmp(step, "memfd") == 0)
        return copy_to_memory();
    if (strcmp(step, "close") == 0)
        return close(memory);
    if (strcmp(step, "dlopen") == 0)
        return !(plugin = dlopen(path, RTLD_NOW));
    if (strcmp(step, "dlmopen") == 0)
        return !(plugin = dlmopen(LM_ID_NEWLM, path, RTLD_NOW));
    if (strcmp(step, "dlmopen-after-libc") == 0)
        return load_after_libc();
    if (strcmp(step, "dlclose") == 0)
        return dlclose(plugin);
    if (strcmp(step, "unlink") == 0)
        return unlink(path);
    if (strcmp(step, "replace") == 0)
        return rename("other", path);
    if (strcmp(step, "wait") == 0)
        return fputs("waiting\n", stderr) < 0 || getchar() != EOF;
    int (*function)(void) = (int (*)(void))dlsym(plugin, step);
    return !function || function();
}

int main(int count, char **arguments)
{
    path = arguments[1];
    for (int i = 2; i < count; i++) {
        if (take_step(arguments[i]) != 0) {
            fprintf(stderr, "%s failed\n", arguments[i]);
            return 1;
        }
    }
    return 0;
}
