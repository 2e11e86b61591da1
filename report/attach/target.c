#include "report/attach/target.h"

#include "report/input/process_table.h"
#include "stats/host/sys.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* What follows "NAME:" in a thread's status, or "". The result lasts until the next call. */
static const char *status_text(pid_t thread, const char *name)
{
    static char value[256];
    g_autofree char *status = process_file(thread, "status", NULL);
    g_autofree char *key = g_strconcat("\n", name, ":", NULL);
    const char *found = strstr(status, key);
    const char *start = found ? found + strlen(key) : "";
    g_strlcpy(value, start, MIN(sizeof value, strcspn(start, "\n") + 1));
    return g_strstrip(value);
}

int64_t status_number(pid_t thread, const char *name)
{
    const char *text = status_text(thread, name);
    return *text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

uint64_t status_mask(pid_t thread, const char *name)
{
    return g_ascii_strtoull(status_text(thread, name), NULL, 16);
}

static int64_t yama_scope(void)
{
    g_autofree char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL)
               ? g_ascii_strtoll(text, NULL, 10)
               : 0;
}

bool target_explain_refusal(const struct target *target, pid_t thread, GError **error)
{
    enum { NOBODY_MAY_TRACE = 3 };
    pid_t tracer = (pid_t)status_number(thread, "TracerPid");
    int64_t scope = yama_scope();
    if (tracer > 0) {
        g_autofree char *name = process_name(tracer);
        return fail(error, "%s (pid %d) is tracing it already; end that first", name, tracer);
    }
    if (scope == NOBODY_MAY_TRACE)
        return fail(error,
                    "kernel.yama.ptrace_scope is 3, which forbids all tracing until the next "
                    "boot; start the program with 'heaptally run' instead");
    if (geteuid() == 0)
        return fail(error, "tracing it needs CAP_SYS_PTRACE; in a container, attach from the host, "
                           "or start the container with --cap-add=SYS_PTRACE");
    if (status_number(target->pid, "Uid") != geteuid())
        return fail(error, "it is another user's; use sudo");
    if (scope > 0)
        return fail(error,
                    "kernel.yama.ptrace_scope is %ld; use sudo, or allow it with: sudo sysctl "
                    "kernel.yama.ptrace_scope=0",
                    scope);
    return fail(error, "it has changed its user or its rights, or forbids tracing; use sudo");
}

bool executable_is_of_our_kind(const char *path, GError **error)
{
    Elf64_Ehdr header;
    AUTO_CLOSED int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, &header, sizeof header) != sizeof header)
        return true; /* its libraries will tell */
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return fail(error, "it is a 32-bit program, and heaptally measures only 64-bit ones");
    return header.e_machine == cpu_facts.elf_machine ||
           fail(error, "it is built for another processor; use heaptally's build for that one");
}

bool target_open(pid_t pid, struct target *target, GError **error)
{
    *target = (struct target){.pid = pid, .memory = -1, .writers = g_hash_table_new(NULL, NULL)};
    char state = *status_text(pid, "State");
    int64_t leader = status_number(pid, "Tgid");
    if (!state || process_identify(pid, &target->id, NULL) < 0)
        return fail(error, "there is no such process");
    if (leader != pid)
        return fail(error, "that is a thread; its process is %ld", leader);
    if (state == 'Z')
        return fail(error, "its first thread has ended");
    if (status_number(pid, "TracerPid") > 0)
        return target_explain_refusal(target, pid, error);
    if (state == 'T')
        return fail(error, "it is stopped; let it go on with: kill -CONT %d", pid);
    if (status_number(pid, "VmSize") < 0)
        return fail(error, "it is a thread of the kernel, and has no heap");
    if (strstr(status_text(pid, "x86_Thread_features"), "shstk"))
        return fail(error, "its shadow stack allows no calls from outside; start the program with "
                           "'heaptally run' instead");
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    target->memory = open(path, O_RDWR | O_CLOEXEC);
    return target->memory < 0 ? target_explain_refusal(target, pid, error)
                              : executable_is_of_our_kind(executable, error);
}

void target_close(struct target *target)
{
    if (target->memory >= 0)
        close(target->memory);
    target->memory = -1;
    g_clear_pointer(&target->writers, g_hash_table_unref);
}

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t count)
{
    return pread(target->memory, bytes, count, (off_t)address) == (ssize_t)count;
}

bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t count)
{
    return pwrite(target->memory, bytes, count, (off_t)address) == (ssize_t)count;
}

GArray *target_threads(const struct target *target)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", target->pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t thread = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_array_append_val(threads, thread);
    }
    return threads;
}

/* These return what they have done so far. */
static bool would_be_cut_short(const struct sleep *sleep)
{
    static const long always[] = {SYS_write,    SYS_writev, SYS_pwrite64, SYS_pwritev,
                                  SYS_pwritev2, SYS_sendto, SYS_sendmsg,  SYS_sendmmsg,
                                  SYS_sendfile, SYS_splice, SYS_vmsplice, SYS_recvmmsg,
                                  SYS_close};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (sleep->number == always[i])
            return true;
    return (sleep->number == SYS_recvfrom && (sleep->arguments[3] & MSG_WAITALL)) ||
           (sleep->number == SYS_recvmsg && (sleep->arguments[2] & MSG_WAITALL));
}

bool thread_is_at_work(pid_t thread)
{
    char state = *status_text(thread, "State");
    return state == 'R' || state == 'S';
}

bool thread_may_be_stopped(pid_t thread, struct sleep *sleep)
{
    bool is_at_work = thread_is_at_work(thread);
    g_autofree char *text = process_file(thread, "syscall", NULL);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    *sleep = (struct sleep){.number = -1};
    if (g_strv_length(words) == 1 + CALL_ARGUMENTS + 2) {
        sleep->number = g_ascii_strtoll(words[0], NULL, 10);
        for (size_t i = 0; i < CALL_ARGUMENTS; i++)
            sleep->arguments[i] = g_ascii_strtoull(words[1 + i], NULL, 16);
        sleep->sp = g_ascii_strtoull(words[1 + CALL_ARGUMENTS], NULL, 16);
        sleep->pc = g_ascii_strtoull(words[2 + CALL_ARGUMENTS], NULL, 16);
    }
    return is_at_work && !would_be_cut_short(sleep);
}

static bool has_made_long_writes(const struct target *target, pid_t thread)
{
    g_autofree char *name = g_strdup_printf("task/%d/io", thread);
    g_autofree char *text = process_file(target->pid, name, NULL);
    const char *bytes = strstr(text, "wchar:");
    const char *calls = strstr(text, "syscw:");
    return bytes && calls &&
           g_ascii_strtoll(bytes + strlen("wchar:"), NULL, 10) / PIPE_BUF >
               g_ascii_strtoll(calls + strlen("syscw:"), NULL, 10);
}

bool thread_waits_in_long_writes(const struct target *target, pid_t thread)
{
    enum { FEW_LOOKS = 10, MANY_LOOKS = 500, PAUSE_US = 200 };
    void *key = GINT_TO_POINTER(thread);
    bool does = g_hash_table_lookup(target->writers, key);
    int looks = g_hash_table_contains(target->writers, key) ? 1
                : has_made_long_writes(target, thread)      ? MANY_LOOKS
                                                            : FEW_LOOKS;
    for (struct sleep sleep; !does; g_usleep(PAUSE_US)) {
        thread_may_be_stopped(thread, &sleep);
        does = would_be_cut_short(&sleep) && sleep.number != SYS_close &&
               (sleep.number != SYS_write || sleep.arguments[2] > PIPE_BUF);
        if (--looks == 0)
            break;
    }
    g_hash_table_insert(target->writers, key, GINT_TO_POINTER(does));
    return does;
}
