#include "report/launch/start.h"

#include "report/input/records.h"
#include "report/input/staged.h"
#include "report/launch/collect.h"
#include "report/launch/library.h"
#include "report/launch/missing.h"
#include "report/launch/obstacle.h"
#include "report/launch/relay.h"
#include "stats/host/procfs.h"
#include "stats/host/time_shift.h"
#include "stats/output/publish.h"
#include "stats/settings/settings.h"

#include <errno.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY_NAME "libheaptally.so"
/* The loader splits LD_PRELOAD at the first two, expands the third, and has no way to quote any. */
#define SEPARATORS " :"
#define UNSAFE_CHARACTERS SEPARATORS "$"

/* A link in the user's cache, which outlasts this run as a daemon may. */
static char *plain_alias(const char *library, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, library, -1);
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "heaptally", digest, NULL);
    g_autofree char *alias = g_build_filename(folder, LIBRARY_NAME, NULL);
    if (!strpbrk(alias, UNSAFE_CHARACTERS) && g_mkdir_with_parents(folder, 0700) == 0 &&
        (symlink(library, alias) == 0 || errno == EEXIST))
        return g_steal_pointer(&alias);
    fail(error,
         "LD_PRELOAD cannot name %s, for the space, colon or $ in it; move it, or set "
         "XDG_CACHE_HOME to a writable folder without one",
         library);
    return NULL;
}

/* Returns the value of LD_PRELOAD that puts libheaptally.so before what is there already, or NULL.
 */
static char *preload_list(GError **error)
{
    g_autofree char *library = library_find(LIBRARY_NAME, error);
    if (!library)
        return NULL;
    g_autofree char *name =
        strpbrk(library, UNSAFE_CHARACTERS) ? plain_alias(library, error) : g_strdup(library);
    if (!name)
        return NULL;
    GString *list = g_string_new(name);
    const char *existing = g_getenv("LD_PRELOAD");
    g_auto(GStrv) others = g_strsplit_set(existing ? existing : "", SEPARATORS, 0);
    /* A second copy of the shim would count every block again. */
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_suffix(*other, LIBRARY_NAME))
            g_string_append_printf(list, ":%s", *other);
    return g_string_free(list, FALSE);
}

static bool refuse_program(struct launch *launch, const char *name, int cause, GError **error)
{
    launch->failure_status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    const char *text = g_strerror(cause);
    if (cause == ENOENT && launch->program_path)
        text = "its interpreter or loader does not exist";
    else if (cause == ENOENT && !strchr(name, '/'))
        text = "there is no such program in PATH";
    return fail(error, "cannot run %s: %s", name, text);
}

static bool find_program(struct launch *launch, const char *name, GError **error)
{
    launch->program_path = g_find_program_in_path(name);
    if (launch->program_path)
        return true;
    int cause = ENOENT;
    if (strchr(name, '/'))
        cause = access(name, X_OK) == 0 ? EISDIR : errno;
    return refuse_program(launch, name, cause, error);
}

/* The default folder is made at the first write, so only the place for it is checked. */
static bool check_folder(const char *folder, GError **error)
{
    char spare[PATH_MAX];
    int cause = folder ? -folder_make(folder, spare) : 0;
    g_autofree char *inside = g_build_filename(folder ? folder : ".", ".", NULL);
    if (!cause && access(inside, R_OK | W_OK | X_OK) != 0)
        cause = errno;
    if (cause && !folder)
        return fail(error, "cannot write profiles in the current folder: %s; name another with -o",
                    g_strerror(cause));
    return !cause || fail(error, "cannot write profiles in %s: %s", folder, g_strerror(cause));
}

static void name_folder(const struct launch_plan *plan, struct launch *launch)
{
    g_autofree char *program = g_path_get_basename(plan->command[0]);
    g_autofree char *here = g_get_current_dir();
    launch->folder =
        plan->folder ? g_strdup(plan->folder) : default_output_folder(program, launch->pid);
    launch->absolute_folder = g_path_is_absolute(launch->folder)
                                  ? g_strdup(launch->folder)
                                  : g_build_filename(here, launch->folder, NULL);
}

/* In the child. Waits for a byte on `channel` before it starts, and sends back errno if it cannot.
 */
_Noreturn static void become_command(const struct launch_plan *plan, const struct launch *launch,
                                     const char *preload, int channel)
{
    char go;
    if (read(channel, &go, 1) != 1)
        _exit(EXIT_NOT_LAUNCHED);
    if (!has_foreign_loader(launch->program_path))
        g_setenv("LD_PRELOAD", preload, TRUE);
    g_setenv("HEAPTALLY_OUTPUT", launch->absolute_folder, TRUE);
    /* Of one width, since a program that copies its environment would count a longer pid. */
    g_autofree char *run = launch->id ? g_strdup_printf("%07d.%010ld", getppid(), launch->id)
                                      : g_strdup_printf("%07d", getppid());
    g_setenv(RUN_VARIABLE, run, TRUE);
    if (plan->repeatable) {
        personality((unsigned long)personality(UINT32_MAX) | ADDR_NO_RANDOMIZE);
        /* Whether a page is huge depends on what else the machine is doing. */
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
    relay_undo();
    execvp(plan->command[0], plan->command);
    int cause = errno;
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(EXIT_NOT_FOUND);
}

/* The command finds the run in its staging folder. */
static void begin_run(const struct launch_plan *plan, struct launch *launch)
{
    struct run *run = &launch->run;
    *run = (struct run){.number = launch->id,
                        .keep_profiles = plan->keep_profiles,
                        .is_staged = !plan->folder || plan->private_folder};
    process_identify(0, &run->leader, NULL);
    g_strlcpy(run->output_folder, launch->absolute_folder, sizeof run->output_folder);
    spare_choose(run);
    AUTO_STAGING struct staging staging = STAGING_OF(run);
    staging_lock(&staging, STAGING_MAKE);
}

/* The kernel's max RSS for a child is the highest of its own, that of the copy of us that it began
 * as, and those of the children that it has waited for. */
static void reap(struct launch *launch)
{
    struct procfs_stat last;
    struct rusage usage = {0};
    launch->end_ns = host_monotonic_ns();
    bool was_alone = procfs_read_stat(launch->pid, "stat", &last) == 0 && !last.childrens_faults;
    wait4(launch->pid, &launch->wait_status, 0, &usage);
    if (was_alone && usage.ru_maxrss > procfs_read_status(0).max_rss_kib)
        launch->max_rss_bytes = usage.ru_maxrss * KIB;
}

/* The default folder is named for the child, so what is in it can be listed only after the fork. */
static bool supervise(const struct launch_plan *plan, struct launch *launch, int channel,
                      GError **error)
{
    g_auto(GStrv) older = profiles_in(launch->folder, WITH_SNAPSHOTS, NULL);
    struct process_id command = {0};
    process_identify(launch->pid, &command, NULL);
    int registry = awaited_open(launch);
    begin_run(plan, launch);
    send(channel, "", 1, MSG_NOSIGNAL);
    awaited_sweep();
    launch->lookout = lookout_new(plan->repeatable);
    relay_until_exit(launch->pid, lookout_look, launch->lookout);
    reap(launch);
    relay_end();
    int cause;
    bool started = recv(channel, &cause, sizeof cause, MSG_DONTWAIT) != sizeof cause;
    if (started) {
        launch_collect(plan, launch, older, command.start_ticks);
    } else {
        AUTO_STAGING struct staging staging = STAGING_OF(&launch->run);
        run_leave(&staging, true);
    }
    awaited_close(launch, registry);
    staged_publish_abandoned();
    return started || refuse_program(launch, plan->command[0], cause, error);
}

static bool start(const struct launch_plan *plan, struct launch *launch, const char *preload,
                  GError **error)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return fail(error, "cannot start %s: %s", plan->command[0], g_strerror(errno));
    relay_begin();
    pid_t child = fork();
    bool started =
        child >= 0 || fail(error, "cannot start %s: %s", plan->command[0], g_strerror(errno));
    launch->pid = child ? child : getpid();
    name_folder(plan, launch);
    close(channel[child == 0 ? 0 : 1]);
    if (child == 0)
        become_command(plan, launch, preload, channel[1]);
    started = started && supervise(plan, launch, channel[0], error);
    close(channel[0]);
    return started;
}

bool launch_run(const struct launch_plan *plan, struct launch *launch, GError **error)
{
    *launch = (struct launch){
        .id = plan->private_folder ? 0 : g_random_int_range(1, INT32_MAX),
        .failure_status = EXIT_NOT_LAUNCHED,
        .unmeasured = g_ptr_array_new_with_free_func(g_free),
        .running = g_array_new(FALSE, FALSE, sizeof(struct process)),
    };
    g_autofree char *preload = preload_list(error);
    return preload && find_program(launch, plan->command[0], error) &&
           check_folder(plan->folder, error) && start(plan, launch, preload, error);
}
