/* What a shim sets up that is there from the program's start. */
#include "interpose/heap/capture.h"
#include "interpose/heap/other_libc.h"
#include "interpose/heap/phase_ranges.h"
#include "interpose/heap/threads.h"
#include "interpose/lineage/image.h"
#include "interpose/loader/loader_free.h"
#include "interpose/platform/environment.h"
#include "interpose/platform/link_maps.h"
#include "interpose/process/boot.h"
#include "interpose/process/exit.h"
#include "interpose/process/forks.h"
#include "interpose/process/handlers.h"
#include "interpose/process/lsan.h"

void boot_before_heap(const struct objects *objects)
{
    if (link_maps_are_needed() && link_maps_cover((uintptr_t)&shim_settings))
        loader_free_watch(objects);
    other_libc_boot();
    forks_boot();
    exit_boot();
}

void boot_after_heap(const struct objects *objects)
{
    lsan_boot(objects);
    if (!image_is_measurable())
        return;
    capture_heap_calls(objects);
    threads_boot();
    if (shim_settings.phase_source)
        phase_ranges_boot();
    handlers_boot();
}
