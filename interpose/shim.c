/* Start-up, in three steps that each happen at first need: the image (boot), the process (its
 * record, again after each fork) and the thread. */
#include "interpose/shim.h"

#include "interpose/heap/allocator.h"
#include "interpose/leaks/pause.h"
#include "interpose/loader/next.h"
#include "interpose/process/console.h"
#include "interpose/process/dump.h"
#include "interpose/process/exit.h"
#include "interpose/process/image.h"
#include "interpose/process/signals.h"
#include "interpose/process/start.h"
#include "interpose/process/threads.h"
#include "interpose/sampling.h"
#include "interpose/space/thread_stacks.h"

#include <alloca.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static struct thread no_thread = {
    .gate = GATE_CLOSED, .arena.generation = GATE_CLOSED, .fork_depth = -1};

struct this_process this_process;
struct shim shim = {.first_origin = 1, .phase = "startup"};
_Thread_local struct thread_locals self = {.thread = &no_thread};

/* The kernel has wiped the page already, unless it is too old to. A signal may even have started
 * the child's record by now. */
static void in_forked_child(void)
{
    pid_t pid = (pid_t)SYS(getpid);
    if (this_process.pid != 0 && this_process.pid != pid)
        memset(&this_process, 0, sizeof this_process);
    this_process.pid = pid;
    this_process.forked_by_libc = true;
}

static void read_settings(void)
{
    char text[PAGE_BYTES];
    struct writer warnings = writer_to_text(text, sizeof text);
    settings_from_environment(&shim.settings, image.environment, &warnings);
    console_write(text);
}

/* There is one thread: creating another allocates. */
static void boot(void)
{
    struct objects objects;
    shim.booted = true;
    if (!objects_list(&objects, alloca(objects_count() * sizeof(struct object))))
        __builtin_trap(); /* with no allocator to pass calls to, the program cannot run */
    next_find(&objects);
    SYS(madvise, &this_process, sizeof this_process, MADV_WIPEONFORK);
    this_process.pid = (pid_t)SYS(getpid);
    image_describe(&objects);
    console_start();
    read_settings();
    /* Registered before any other handlers, ours run closest to the fork on both sides. */
    next.__register_atfork(NULL, NULL, in_forked_child, NULL);
    exit_boot();
    allocator_start(&objects, (enum allocator_choice)shim.settings.allocator,
                    image_is_measurable());
    thread_stacks_boot(&objects);
    if (!image_is_measurable())
        return;
    threads_boot();
    sampling_boot();
    signals_boot();
}

bool shim_start(void)
{
    struct thread *thread = shared_read(&this_process.stage) == STAGE_NEW ? shim_enter() : NULL;
    if (thread)
        shim_leave(thread);
    return shared_read(&this_process.stage) == STAGE_COUNTING;
}

void shim_boot(void)
{
    if (unlikely(!shim.booted))
        shim_start();
}

static struct thread *start_thread(void)
{
    if (!shim.booted)
        boot();
    struct thread *before_fork = self.thread == &no_thread ? NULL : self.thread;
    struct record *parent_record = NULL;
    if (shared_read(&this_process.stage) == STAGE_NEW) {
        lock_take(&this_process.start_lock);
        if (this_process.stage == STAGE_NEW)
            parent_record = process_start();
        lock_release(&this_process.start_lock);
    }
    struct thread *thread = this_process.stage == STAGE_COUNTING ? thread_start() : NULL;
    if (thread && before_fork && before_fork->arena.record == parent_record)
        scopes_inherit(&thread->arena, &before_fork->arena);
    record_destroy(parent_record);
    self.thread = thread ? thread : &no_thread;
    return thread;
}

struct thread *shim_attach(void)
{
    struct thread *thread = self.thread;
    if (shared_read(&this_process.stage) == STAGE_COUNTING &&
        thread->fork_depth == shim.fork_depth) {
        arena_refresh(&thread->arena);
        return thread;
    }
    int program_errno = errno;
    thread = start_thread();
    errno = program_errno;
    return thread;
}

void shim_take_waiting_snapshot(void)
{
    self.snapshot_waits = false;
    if (!pause_if_asked())
        signals_take_snapshot();
}

/* What pthread_atfork calls. Booting first keeps our handlers the oldest. */
EXPORTED int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                               void *owner)
{
    shim_boot();
    return next.__register_atfork(prepare, parent, child, owner);
}
