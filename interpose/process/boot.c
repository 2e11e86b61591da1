#include "interpose/process/boot.h"

#include "interpose/heap/allocator_choice.h"
#include "interpose/heap/stamp_pool.h"
#include "interpose/lineage/image.h"
#include "interpose/loader/next.h"
#include "interpose/mapped/calls.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/thread_stacks.h"
#include "interpose/stacks/points.h"
#include "stats/host/pages.h"

#include <alloca.h>

void boot(void)
{
    struct objects objects;
    if (!objects_list(&objects, alloca(objects_count() * sizeof(struct object))))
        __builtin_trap(); /* with no allocator to pass calls to, the program cannot run */
    next_find(&objects);
    mapping_calls_boot(&objects);
    environment_boot();
    fork_boot();
    image_describe(&objects);
    boot_before_heap(&objects);
    if (image_is_measurable())
        pages_keep_away_from((uintptr_t)&shim_settings);
    stamp_pool_boot(shim_settings.stacks == STACKS_ALL);
    allocator_boot(&objects, (enum allocator_choice)shim_settings.allocator, image_is_measurable());
    thread_stacks_boot(objects_variable, &objects, object_storage_bytes(objects.shim),
                       objects.libpthread == objects.libc ? (struct range){0}
                                                          : object_data(objects.libpthread));
    if (image_is_measurable() && shim_settings.stacks != STACKS_NONE)
        points_boot();
    boot_after_heap(&objects);
}
