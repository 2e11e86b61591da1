#include "report/attach/visit.h"

#include "report/attach/loading.h"
#include "report/attach/safe_point.h"
#include "report/interruptions.h"
#include "stats/host/sys.h"
#include "stats/text/units.h"

#include <sys/mman.h>

enum { STACK_BYTES = 512 * KIB, MOST_PAUSE_US = 20000, LEAST_PAUSE_US = 200 };

static size_t bytes_of(char *const *texts)
{
    size_t bytes = sizeof *texts;
    for (; *texts; texts++)
        bytes += sizeof *texts + strlen(*texts) + 1;
    return bytes;
}

static size_t request_bytes(const struct visit *visit)
{
    return sizeof visit->request + sizeof(long) + bytes_of(visit->arguments) +
           bytes_of(visit->environment);
}

/* The request, the block that it points to, and that block's texts. */
static bool write_request(const struct visit *visit, uint64_t address)
{
    char *const *const lists[] = {visit->arguments, visit->environment};
    long count = g_strv_length((char **)visit->arguments);
    size_t words = 1 + (size_t)count + 1 + g_strv_length((char **)visit->environment) + 1;
    g_autofree char *block = g_malloc0(request_bytes(visit));
    struct attach_request *request = memcpy(block, &visit->request, sizeof *request);
    request->start = (const long *)(address + sizeof *request);
    long *word = (long *)(request + 1);
    char *text = (char *)(word + words);
    *word++ = count;
    for (size_t i = 0; i < COUNT_OF(lists); i++, word++) {
        for (char *const *row = lists[i]; *row; row++) {
            *word++ = (long)address + (text - block);
            text = g_stpcpy(text, *row) + 1;
        }
    }
    return target_write(visit->libraries->target, address, block, request_bytes(visit));
}

/* Loading has a stop of its own, since the libraries must be read again before the request. */
enum outcome { ANSWERED, LOADED, LATER, FAILED };

static enum outcome ask(struct visit *visit, struct loan *loan, uint64_t address, GError **error)
{
    const struct target *target = visit->libraries->target;
    if (!loader_is_free(loan))
        return LATER;
    if (!visit->libraries->of_kind[LIBRARY_ATTACHED]) {
        load_library(loan);
        return LOADED;
    }
    visit->request.bell = tracee_idle_signal(loan->tracee);
    struct remote_call serve = {
        library_symbol(visit->libraries->of_kind[LIBRARY_ATTACHED], ATTACH_SERVE, NULL),
        .arguments = {address}, .bell = visit->request.bell};
    if (!serve.function || !write_request(visit, address)) {
        fail(error, "cannot reach " ATTACH_LIBRARY " in it");
        return FAILED;
    }
    if (!tracee_call(loan->tracee, &serve)) {
        target_write(target, address + offsetof(struct attach_request, action),
                     &(int32_t){ATTACH_CANCELLED}, sizeof(int32_t));
        return FAILED;
    }
    target_read(target, address + offsetof(struct attach_request, answer), &visit->request.answer,
                sizeof visit->request.answer);
    return ANSWERED;
}

/* The thread's own stack may have room for no more than a signal needs. But a collector's handler,
 * should it have to run, must find the thread there. */
static enum outcome ask_with_room(struct visit *visit, struct loan *loan, bool keeps_stack,
                                  GError **error)
{
    struct tracee *tracee = loan->tracee;
    size_t bytes = STACK_BYTES + LOAN_ROOM_BYTES + request_bytes(visit);
    struct remote_call map = {loan->mmap,
                              .arguments = {0, bytes, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, UINT64_MAX}};
    if (!tracee_call(tracee, &map) || map.last_error) {
        if (!tracee->is_lost)
            fail(error, "it cannot map %s: %s", as_bytes((int64_t)bytes).text,
                 g_strerror(map.last_error));
        return FAILED;
    }
    uint64_t own_top = tracee->stack_top;
    loan->room = (uint64_t)map.first_result + STACK_BYTES;
    tracee->stack_top = keeps_stack ? own_top : loan->room;
    enum outcome outcome = ask(visit, loan, loan->room + LOAN_ROOM_BYTES, error);
    tracee->stack_top = own_top;
    tracee_call(tracee, &(struct remote_call){loan->munmap,
                                              .arguments = {(uint64_t)map.first_result, bytes}});
    return outcome;
}

static void *place_of(const struct sleep *sleep)
{
    return GSIZE_TO_POINTER(sleep->sp ^ (uint64_t)sleep->number << 56);
}

static enum outcome try_thread(struct visit *visit, struct loan *loan, const GArray *stacks,
                               pid_t thread, const char **obstacle, GError **error)
{
    struct tracee tracee;
    enum stop_result result = tracee_stop(&tracee, visit->libraries->target, thread, error);
    if (result != STOPPED)
        return result == STOP_MISSED ? LATER : FAILED;
    enum outcome outcome = LATER;
    loan->tracee = &tracee;
    *obstacle = safe_point_obstacle(visit->libraries, stacks, &tracee);
    if (*obstacle) {
        if (cpu_was_asleep(&tracee.stopped, &tracee.sleep))
            g_hash_table_add(visit->unsafe_sleeps, place_of(&tracee.sleep));
    } else if (collector_is_at_work(&tracee)) {
        *obstacle = "collecting garbage";
    } else {
        *obstacle = "waiting for the loader's lock";
        bool keeps_stack = visit->request.has_collector && status_number(thread, "Threads") > 1 &&
                           safe_stack_is_roomy(stacks, &tracee);
        outcome = tracee_borrow(&tracee, loan->signal_return)
                      ? ask_with_room(visit, loan, keeps_stack, error)
                      : FAILED;
    }
    visit->longest_stop_us = larger(visit->longest_stop_us, tracee_release(&tracee));
    loan->tracee = NULL;
    if (tracee.is_lost && outcome != ANSWERED) {
        g_clear_error(error);
        fail(error, process_is_alive(&tracee.target->id)
                        ? "it is stuck on a lock, and is left to go on by itself"
                        : "it has ended");
        return FAILED;
    }
    if (outcome == FAILED && error && !*error)
        fail(error, "cannot read its registers");
    return outcome;
}

/* A stop starts the timeout of these again, and a thread that runs has work to do. */
static int rank_of(const struct visit *visit, pid_t thread)
{
    struct sleep sleep;
    thread_may_be_stopped(thread, &sleep);
    if (sleep.number < 0)
        return 1;
    /* Were it stopped again and again, its time would never be up. */
    if (g_hash_table_contains(visit->unsafe_sleeps, place_of(&sleep)))
        return -1;
    return sleep.number == SYS_futex || sleep.number == SYS_clock_nanosleep ||
                   sleep.number == SYS_restart_syscall || sleep.number == SYS_ppoll ||
                   sleep.number == SYS_pselect6 || sleep.number == SYS_wait4
               ? 0
               : 2;
}

static enum outcome try_threads(struct visit *visit, struct loan *loan, const char **obstacle,
                                GError **error)
{
    enum { RANKS = 3 };
    g_autoptr(GArray) threads = target_threads(visit->libraries->target);
    g_autoptr(GArray) stacks = safe_stacks_of(visit->libraries->target);
    for (int rank = 0; rank < RANKS; rank++) {
        FOR_EACH_ITEM (const pid_t, thread, threads) {
            if (is_interrupted() || rank_of(visit, *thread) != rank)
                continue;
            /* Ctrl-Z or Ctrl-\ must not catch us with the thread in our hands. */
            sigset_t all;
            sigset_t usual;
            sigfillset(&all);
            sigprocmask(SIG_BLOCK, &all, &usual);
            enum outcome outcome = try_thread(visit, loan, stacks, *thread, obstacle, error);
            sigprocmask(SIG_SETMASK, &usual, NULL);
            if (outcome != LATER)
                return outcome;
        }
    }
    return LATER;
}

bool visit_process(struct visit *visit, GError **error)
{
    struct loan loan;
    g_autoptr(GHashTable) unsafe_sleeps = g_hash_table_new(NULL, NULL);
    visit->unsafe_sleeps = unsafe_sleeps;
    const char *obstacle = "blocked in a write, or in the kernel";
    int64_t until_us = g_get_monotonic_time() + visit->patience_us;
    if (!loan_prepare(&loan, visit->libraries, error))
        return false;
    for (int pause_us = LEAST_PAUSE_US;; pause_us = MIN(pause_us + pause_us / 16, MOST_PAUSE_US)) {
        enum outcome outcome = try_threads(visit, &loan, &obstacle, error);
        if (outcome == ANSWERED || outcome == FAILED)
            return outcome == ANSWERED;
        if (is_interrupted())
            return fail(error, "interrupted; it is as it was");
        if (!process_is_alive(&visit->libraries->target->id))
            return fail(error, "it has ended");
        if (outcome == LATER && g_get_monotonic_time() > until_us)
            return fail(error,
                        "no thread came to a safe point in %s, as it is %s; it is as it was, and "
                        "--timeout waits longer",
                        as_duration(visit->patience_us * MICROSECOND_NS).text, obstacle);
        g_usleep((gulong)pause_us);
        if (!libraries_read(visit->libraries, error) || !loan_is_current(&loan, error) ||
            (!visit->libraries->of_kind[LIBRARY_ATTACHED] && !may_load_library(&loan, error)))
            return false;
    }
}
