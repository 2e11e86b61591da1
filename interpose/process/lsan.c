/* LeakSanitizer's interface, as in sanitizer/lsan_interface.h. Without --leaks it does nothing. */
#include "interpose/process/lsan.h"

#include "interpose/dump/dump.h"
#include "interpose/dump/lsan_settings.h"
#include "interpose/heap/scannable.h"
#include "interpose/heap/thread.h"
#include "interpose/lineage/image.h"
#include "interpose/loader/next.h"
#include "interpose/platform/fork.h"
#include "interpose/scan/regions.h"

void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_ignore_object(const void *address);
void __lsan_register_root_region(const void *start, size_t bytes);
void __lsan_unregister_root_region(const void *start, size_t bytes);
void __lsan_do_leak_check(void);
int __lsan_do_recoverable_leak_check(void);

// clang-format off
#define INTERFACE(X) \
    X(disable) X(enable) X(ignore_object) X(register_root_region) X(unregister_root_region) \
    X(do_leak_check) X(do_recoverable_leak_check)
// clang-format on

static struct {
#define X(name) __typeof__(__lsan_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    INTERFACE(X)
#undef X
} sanitizer;

void lsan_boot(const struct objects *objects)
{
    if (shim_settings.leaks)
        lsan_settings_boot(objects);
    if (!image.is_sanitized)
        return;
#define X(name) *(void **)&sanitizer.name = next_function(objects, "__lsan_" #name);
    INTERFACE(X)
#undef X
}

static bool is_ours(void)
{
    shim_boot();
    return shim_settings.leaks && image_is_measurable();
}

EXPORTED void __lsan_disable(void)
{
    if (is_ours())
        next_notes.ignoring_depth++;
    else if (sanitizer.disable)
        sanitizer.disable();
}

EXPORTED void __lsan_enable(void)
{
    if (is_ours())
        next_notes.ignoring_depth -= next_notes.ignoring_depth > 0;
    else if (sanitizer.enable)
        sanitizer.enable();
}

static void ignore(struct arena *arena, void *address)
{
    (void)arena;
    notes_add(block_around((uintptr_t)address), NOTED_IGNORED);
}

EXPORTED void __lsan_ignore_object(const void *address)
{
    if (is_ours())
        shim_work_on_arena(ignore, (void *)(uintptr_t)address);
    else if (sanitizer.ignore_object)
        sanitizer.ignore_object(address);
}

struct region_call {
    void (*change)(struct range region);
    struct range region;
};

static void change_region(struct arena *arena, void *context)
{
    const struct region_call *call = context;
    (void)arena;
    call->change(call->region);
}

static void change_regions(void (*change)(struct range region), uintptr_t start, size_t bytes)
{
    shim_work_on_arena(change_region,
                       &(struct region_call){change, {start, start + lower(bytes, ~start)}});
}

EXPORTED void __lsan_register_root_region(const void *start, size_t bytes)
{
    if (is_ours())
        change_regions(regions_register, (uintptr_t)start, bytes);
    else if (sanitizer.register_root_region)
        sanitizer.register_root_region(start, bytes);
}

EXPORTED void __lsan_unregister_root_region(const void *start, size_t bytes)
{
    if (is_ours())
        change_regions(regions_unregister, (uintptr_t)start, bytes);
    else if (sanitizer.unregister_root_region)
        sanitizer.unregister_root_region(start, bytes);
}

/* Not in the entry point's frame, whose unused slots would be scanned. */
static _Thread_local struct kept_registers check_point;

static COLD bool check_now(enum scan_kind kind)
{
    return !is_vfork_child() && shim_start() && dump_check_leaks(kind, &check_point);
}

EXPORTED void __lsan_do_leak_check(void)
{
    static bool is_done;
    cpu_save_registers(&check_point);
    if (is_ours() && !shared_swap(&is_done, true))
        check_now(SCAN_FOR_EXIT);
    else if (sanitizer.do_leak_check)
        sanitizer.do_leak_check();
}

EXPORTED int __lsan_do_recoverable_leak_check(void)
{
    cpu_save_registers(&check_point);
    if (is_ours())
        return check_now(SCAN_IN_PASSING);
    return sanitizer.do_recoverable_leak_check ? sanitizer.do_recoverable_leak_check() : 0;
}
