/* Starting and stopping, in a thread that the command has borrowed. The process writes no profile
 * and prints nothing: the command does both, from the record. */
#include "interpose/attach/gate.h"
#include "interpose/attach/hooks.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/thread.h"
#include "interpose/lineage/image.h"
#include "interpose/loader/next.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/signal_mask.h"
#include "interpose/process/boot.h"
#include "interpose/process/record_start.h"
#include "stats/host/pages.h"
#include "stats/settings/attach_request.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

void heaptally_serve(struct attach_request *request);
void heaptally_under_loader_lock(void);

EXPORTED extern void (*const heaptally_loaded)(struct attach_request *request);
void (*const heaptally_loaded)(struct attach_request *request) = heaptally_serve;

KEPT static struct attach_request *present_request;

void boot_before_heap(const struct objects *objects)
{
    (void)objects;
}

void boot_after_heap(const struct objects *objects)
{
    (void)objects;
    allocator.has_older_blocks = true;
}

/* It runs before the program's own exit handlers, so the figures are those of its last moment. */
static void at_exit(int status, void *unused)
{
    (void)unused;
    if (!gate_enter())
        return;
    if (!is_vfork_child()) {
        shared_write(&gate->state.round, 0);
        own_record->header->identity.exit_status = status & 0xff;
        own_record->header->identity.state = PROCESS_EXITED;
    }
    gate_leave();
}

/* A child is not counted, and has no use for its parent's tables. */
static void in_child(void)
{
    gate_close_in_child();
    if (pass.depth == 0 && afresh_is_due)
        afresh_in_process();
}

static bool prepare_once(const struct objects *objects)
{
    if (gate)
        return true;
    if (!afresh_remember(objects->shim) || !gate_create())
        return false;
    /* By its name, this would be the shim's own. */
    ((__typeof__(__register_atfork) *)(uintptr_t)object_function(
        objects->libc, "__register_atfork"))(NULL, NULL, in_child, NULL);
    on_exit(at_exit, NULL);
    return true;
}

static enum attach_answer stop(const struct objects *objects)
{
    shared_write(&gate->state.round, 0);
    hooks_remove(objects);
    if (!gate_is_deserted())
        return ATTACH_BUSY;
    if (afresh_is_due)
        afresh_in_process();
    gate->state.has_tables = afresh_is_due;
    return gate->state.has_tables ? ATTACH_BUSY : ATTACH_DONE;
}

static enum attach_answer start(const struct objects *objects, const struct attach_request *request)
{
    shared_write(&afresh_is_due, true);
    if (request->locks_memory)
        pages_stay_unlocked();
    has_collector = request->has_collector;
    image.attachment = request->attachment;
    environment_stand_in(request->start);
    afresh_in_thread((struct range){(uintptr_t)&pass, (uintptr_t)(&pass + 1)});
    automatic_phase = "main";
    shim_hold_signals();
    boot();
    process_start();
    shim_step_out();
    afresh_note_record(own_record);
    if (!own_record || !own_record->backing.is_shared) {
        afresh_in_process();
        return ATTACH_NO_RECORD;
    }
    /* The gate opens last, or a block could be counted whose free is not. */
    hooks_install(objects);
    gate_open();
    return ATTACH_DONE;
}

static enum attach_answer answer(const struct attach_request *request)
{
    struct objects objects;
    if (!objects_list(&objects, alloca(objects_count() * sizeof(struct object))) ||
        !prepare_once(&objects))
        return ATTACH_NO_RECORD;
    /* Also before a start: a forked child has its parent's hooks. */
    enum attach_answer stopped = stop(&objects);
    return stopped == ATTACH_DONE && request->action == ATTACH_START ? start(&objects, request)
                                                                     : stopped;
}

/* dlsym calls this with the loader's lock held, so that no library comes or goes meanwhile. */
__attribute__((used)) static void (*serve_request(void))(void)
{
    struct attach_request *request = present_request;
    present_request = NULL;
    if (request && shared_read(&request->action) != ATTACH_CANCELLED) {
        struct saved_signals signals = signals_block();
        request->answer = (int32_t)answer(request);
        signals_restore(signals);
    }
    return in_child; /* any address will do, since nobody calls it */
}

EXPORTED void heaptally_under_loader_lock(void) __attribute__((ifunc("serve_request")));

EXPORTED void heaptally_serve(struct attach_request *request)
{
    int program_errno = errno;
    if (request->layout == RECORD_LAYOUT) {
        present_request = request;
        (void)dlsym(RTLD_DEFAULT, "heaptally_under_loader_lock");
    } else {
        request->answer = ATTACH_OTHER_VERSION;
    }
    if (request->bell)
        cpu_system_call(SYS_tgkill, cpu_system_call(SYS_getpid, 0, 0, 0, 0, 0, 0),
                        cpu_system_call(SYS_gettid, 0, 0, 0, 0, 0, 0), request->bell, 0, 0, 0);
    errno = program_errno;
}
