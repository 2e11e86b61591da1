#include "report/analysis/symbols/debuginfod.h"

#include "report/progress.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

typedef int finder(void *client, const unsigned char *build_id, int bytes, char **path);
typedef int progress_hook(void *client, long done, long all);

/* libdebuginfod brings curl and some thirty libraries, so it is loaded only when it is wanted. */
static struct {
    bool was_sought;
    void *client;
    finder *find[2];
    bool has_timed_out; /* each further file would cost the same wait */
    struct progress progress;
} servers;

/* Phases are looked up by a thread of their own. */
static GMutex lock;

static bool are_listed(void)
{
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

static int show_progress(void *client, long done, long all)
{
    (void)client;
    servers.progress.steps = (size_t)MAX(all, 1);
    progress_show(&servers.progress, all > 0 ? (size_t)done : 0);
    return 0;
}

#define FUNCTION(type, name) ((type)(uintptr_t)dlsym(library, name))

static void load_client(void)
{
    servers.was_sought = true;
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library)
        return;
    servers.client = FUNCTION(void *(*)(void), "debuginfod_begin")();
    servers.find[SERVED_DEBUG_FILE] = FUNCTION(finder *, "debuginfod_find_debuginfo");
    servers.find[SERVED_BINARY] = FUNCTION(finder *, "debuginfod_find_executable");
    if (servers.client)
        FUNCTION(void (*)(void *, progress_hook *), "debuginfod_set_progressfn")
    (servers.client, show_progress);
}

char *debuginfod_fetch(enum served_file kind, const char *build_id)
{
    /* The id comes from a profile, and goes into a URL and a path. */
    if (!are_listed() || !*build_id || build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    g_mutex_lock(&lock);
    if (!servers.was_sought)
        load_client();
    char *path = NULL;
    if (servers.client && !servers.has_timed_out) {
        servers.progress = progress_begin("Downloading debug information", 1);
        int fd = servers.find[kind](servers.client, (const unsigned char *)build_id, 0, &path);
        progress_end(&servers.progress);
        servers.has_timed_out = fd == -ETIME;
        if (fd >= 0)
            close(fd);
    }
    g_mutex_unlock(&lock);
    return path;
}

const char *debuginfod_advice(void)
{
    if (!are_listed())
        return "set DEBUGINFOD_URLS";
    return servers.was_sought && !servers.client ? "install libdebuginfod for DEBUGINFOD_URLS"
                                                 : NULL;
}
