/* An allocator library that takes at least 4 microseconds over a large request. */
#include <stddef.h>
#include <time.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);
void *malloc(size_t size);
void free(void *block);

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void *malloc(size_t size)
{
    for (long end_ns = size > 4096 ? now_ns() + 4000 : 0; end_ns && now_ns() < end_ns;)
        continue;
    return __libc_malloc(size);
}

void free(void *block)
{
    __libc_free(block);
}
