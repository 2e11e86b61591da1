#include "report/attach/attachment.h"

#include "report/attach/filters.h"
#include "report/attach/visit.h"
#include "report/input/find.h"
#include "report/input/process_table.h"
#include "report/interruptions.h"
#include "stats/host/clock.h"
#include "stats/host/filter_rules.h"
#include "stats/host/procfs.h"
#include "stats/text/units.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

/* For the threads that are behind the gate to leave. */
enum { LEAVING_US = 10000 };

enum { ROOM_BYTES = 16 * MIB, THREAD_BYTES = 256 * KIB, LOCKED_BYTES = 4 * MIB };

struct session {
    struct target target;
    struct libraries libraries;
};

static bool session_open(struct session *session, pid_t pid, GError **error)
{
    session->libraries = (struct libraries){.target = &session->target};
    return target_open(pid, &session->target, error) && libraries_read(&session->libraries, error);
}

static void session_close(struct session *session)
{
    libraries_close(&session->libraries);
    target_close(&session->target);
}

#define AUTO_SESSION __attribute__((cleanup(session_close)))

static bool can_be_counted(const struct libraries *libraries, GError **error)
{
    pid_t pid = libraries->target->pid;
    struct found_record record;
    if (libraries->of_kind[LIBRARY_PRELOADED])
        return fail(error, "it is profiled already, by the preload; see 'heaptally top %d'", pid);
    if (record_find(pid, &record, NULL) && record.alive && record.visible.pid == pid)
        return !libraries->of_kind[LIBRARY_ATTACHED]
                   ? fail(error,
                          "it has become another program since the last attach; first save that "
                          "profile with 'heaptally detach %d'",
                          pid)
                   : fail(error,
                          "it is attached already; see 'heaptally top %d', or end that with "
                          "'heaptally detach %d'",
                          pid, pid);
    if (libraries->of_kind[LIBRARY_MUSL])
        return fail(error, "it uses musl, and heaptally needs glibc");
    if (!libraries->of_kind[LIBRARY_LIBC])
        return fail(error, "it is statically linked, and so can load no library; link it "
                           "dynamically");
    return !libraries->executable_defines_malloc ||
           fail(error, "it defines its own malloc, whose calls cannot be seen; link its allocator "
                       "as a shared library");
}

static bool locks_memory(pid_t pid)
{
    return status_number(pid, "VmLck") > status_number(pid, "VmRSS") / 2;
}

/* What we take of a limit, the program's own allocations would lack. */
static bool has_room(pid_t pid, GError **error)
{
    const struct {
        __rlimit_resource_t resource;
        const char *option;
        const char *use;
        int64_t needed_bytes;
    } limits[] = {
        {RLIMIT_AS, "as", "VmSize", ROOM_BYTES + status_number(pid, "Threads") * THREAD_BYTES},
        {RLIMIT_DATA, "data", "VmData", ROOM_BYTES + status_number(pid, "Threads") * THREAD_BYTES},
        {RLIMIT_MEMLOCK, "memlock", "VmLck",
         locks_memory(pid) && !(status_mask(pid, "CapEff") >> CAP_IPC_LOCK & 1) ? LOCKED_BYTES : 0},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit;
        int64_t needed = limits[i].needed_bytes;
        int64_t wanted = status_number(pid, limits[i].use) * KIB + needed;
        if (needed && prlimit(pid, limits[i].resource, NULL, &limit) == 0 &&
            limit.rlim_cur < (rlim_t)wanted)
            return fail(error,
                        "it is within %s of a limit on its memory, and counting may need that "
                        "much; raise it with: sudo prlimit --pid=%d --%s=%ld",
                        as_bytes(needed).text, pid, limits[i].option, wanted + needed);
    }
    return true;
}

static bool has_collector(pid_t pid)
{
    uint64_t real_time = ~(signal_in_mask(SIGRTMIN) - 1);
    return status_mask(pid, "SigCgt") &
           (signal_in_mask(SIGPWR) | signal_in_mask(SIGUSR1) | signal_in_mask(SIGUSR2) | real_time);
}

/* A request that finds a thread behind the gate is put again. */
static bool ask(struct visit *visit, struct attach_plan *plan, GError **error)
{
    int64_t until_us = g_get_monotonic_time() + plan->patience_us;
    visit->request.layout = RECORD_LAYOUT;
    visit->request.locks_memory = locks_memory(plan->pid);
    visit->request.has_collector = has_collector(plan->pid);
    visit->patience_us = plan->patience_us;
    for (gulong pause_us = LEAVING_US;; pause_us *= 2) {
        visit->request.answer = ATTACH_UNANSWERED;
        bool is_answered = visit_process(visit, error);
        plan->stop_us = visit->longest_stop_us;
        if (!is_answered)
            return false;
        if (visit->request.answer != ATTACH_BUSY || g_get_monotonic_time() > until_us ||
            is_interrupted())
            break;
        g_usleep(MIN(pause_us, G_USEC_PER_SEC / 2));
    }
    switch ((enum attach_answer)visit->request.answer) {
    case ATTACH_DONE:
        return true;
    case ATTACH_BUSY:
        return fail(error, "a thread is still in a call that was counted; try again later");
    case ATTACH_OTHER_VERSION:
        return fail(error, "another version of heaptally has attached to it; use that one");
    case ATTACH_NO_RECORD:
        return fail(error, "it cannot make a file in " SHARED_MEMORY ", or is out of memory; make "
                           "room there, or mount it");
    case ATTACH_UNANSWERED:
        break;
    }
    return fail(error, ATTACH_LIBRARY " did not answer");
}

static struct attachment look_at(const struct target *target)
{
    int64_t started_ns = target->id.start_ticks * (SECOND_NS / sysconf(_SC_CLK_TCK));
    return (struct attachment){true, larger(clock_read_ns(CLOCK_BOOTTIME) - started_ns, 1),
                               larger(status_number(target->pid, "VmRSS"), 0) * KIB,
                               larger(status_number(target->pid, "RssAnon"), 0) * KIB};
}

/* It may have written over its arguments, so they are taken as the kernel shows them. */
static GStrv arguments_of(pid_t pid)
{
    gsize bytes = 0;
    g_autofree char *text = process_file(pid, "cmdline", &bytes);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    while (bytes > 0 && text[bytes - 1] == '\0')
        bytes--;
    for (char *argument = text; argument < text + bytes; argument += strlen(argument) + 1)
        g_ptr_array_add(arguments, argument);
    g_ptr_array_add(arguments, NULL);
    return g_strdupv((char **)arguments->pdata);
}

bool attachment_await_turn(const struct attach_plan *plan, int *turn, GError **error)
{
    int64_t until_us = g_get_monotonic_time() + plan->patience_us;
    /* Only those who may trace it can open this. The others get their refusal later. */
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", plan->pid);
    *turn = open(path, O_RDONLY | O_CLOEXEC);
    while (*turn >= 0 && flock(*turn, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (is_interrupted() || g_get_monotonic_time() > until_us)
            return fail(error, "another attach or detach is at work on %d; try again", plan->pid);
        g_usleep(LEAVING_US);
    }
    return true;
}

bool attachment_start(struct attach_plan *plan, char *const *settings, GError **error)
{
    AUTO_SESSION struct session session;
    g_autoptr(GString) filters = g_string_new(NULL);
    if (!session_open(&session, plan->pid, error) || !can_be_counted(&session.libraries, error) ||
        !has_room(plan->pid, error) || !filters_allow_visit(&session.target, filters, error))
        return false;
    g_auto(GStrv) arguments = arguments_of(plan->pid);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv((char **)settings), FILTERS_VARIABLE, filters->str, TRUE);
    return ask(&(struct visit){&session.libraries,
                               {.action = ATTACH_START, .attachment = look_at(&session.target)},
                               .arguments = arguments,
                               .environment = environment},
               plan, error);
}

bool attachment_pause(const struct attach_plan *plan, GError **error)
{
    AUTO_SESSION struct session session;
    uint64_t gate = 0;
    struct gate_state state;
    if (!session_open(&session, plan->pid, error))
        return false;
    uint64_t pointer =
        library_symbol(session.libraries.of_kind[LIBRARY_ATTACHED], ATTACH_GATE, NULL);
    if (!pointer || !target_read(&session.target, pointer, &gate, sizeof gate) ||
        !target_read(&session.target, gate, &state, sizeof state) || !state.has_tables ||
        !target_write(&session.target, gate + offsetof(struct gate_state, round), &(int64_t){0},
                      sizeof state.round))
        return false;
    g_usleep(LEAVING_US);
    return true;
}

bool attachment_end(struct attach_plan *plan, GError **error)
{
    static char *const none[] = {NULL};
    AUTO_SESSION struct session session;
    g_autoptr(GString) filters = g_string_new(NULL);
    return session_open(&session, plan->pid, error) &&
           filters_allow_visit(&session.target, filters, error) &&
           ask(&(struct visit){&session.libraries,
                               {.action = ATTACH_STOP},
                               .arguments = none,
                               .environment = none},
               plan, error);
}
