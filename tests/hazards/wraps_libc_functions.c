/* Wraps libc functions that an allocator or a profiler might call, and allocates in each wrapper,
 * as tracing and sandboxing libraries do. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <time.h>

static _Thread_local const char *last_call;

static void *note_call(const char *name)
{
    free(strdup(name));
    last_call = name;
    return dlsym(RTLD_NEXT, name);
}

#define NEXT(name) ((__typeof__(name) *)note_call(#name))

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return NEXT(open)(path, flags, mode);
}

int close(int file)
{
    return NEXT(close)(file);
}

ssize_t read(int file, void *bytes, size_t count)
{
    return NEXT(read)(file, bytes, count);
}

ssize_t write(int file, const void *bytes, size_t count)
{
    return NEXT(write)(file, bytes, count);
}

ssize_t readlink(const char *path, char *target, size_t room)
{
    return NEXT(readlink)(path, target, room);
}

void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    return NEXT(mmap)(address, bytes, protection, flags, file, offset);
}

int munmap(void *address, size_t bytes)
{
    return NEXT(munmap)(address, bytes);
}

int madvise(void *address, size_t bytes, int advice)
{
    return NEXT(madvise)(address, bytes, advice);
}

char *getenv(const char *name)
{
    return NEXT(getenv)(name);
}

char *secure_getenv(const char *name)
{
    return NEXT(secure_getenv)(name);
}

long sysconf(int name)
{
    return NEXT(sysconf)(name);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    return NEXT(clock_gettime)(clock, now);
}

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    return NEXT(dl_iterate_phdr)(visit, context);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return NEXT(pthread_mutex_lock)(mutex);
}

int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return NEXT(pthread_mutex_trylock)(mutex);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return NEXT(pthread_mutex_unlock)(mutex);
}

static void *work(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct timespec now;
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    CHECK(close(open("/dev/null", O_RDONLY)) == 0);
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0 && strcmp(last_call, "clock_gettime") == 0);
    churn(2000);
    free(malloc(64 * MIB));
    leave_live(500, 4001);
    return unused;
}

int main(void)
{
    pthread_t thread = start_thread(work, NULL);
    stagger(0);
    work(NULL);
    join(thread);
    say("wrappers did not recurse");
    return 0;
}
