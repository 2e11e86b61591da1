#include "interpose/scan/own_break.h"

#include "interpose/platform/linkage.h"

#include <unistd.h>

void *__sbrk(intptr_t bytes);

static struct range taken;

struct range own_break_range(void)
{
    return taken;
}

/* glibc's allocator does not come through here. Like sbrk itself, this is for one thread at
 * a time. */
EXPORTED void *sbrk(intptr_t bytes)
{
    void *start = __sbrk(bytes);
    if (bytes > 0 && (intptr_t)start != -1)
        taken = (struct range){taken.start ? taken.start : (uintptr_t)start,
                               (uintptr_t)start + (uintptr_t)bytes};
    return start;
}
