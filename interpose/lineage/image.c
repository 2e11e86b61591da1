#include "interpose/lineage/image.h"

#include "interpose/heap/own_record.h"
#include "interpose/platform/console.h"
#include "stats/host/digits.h"
#include "stats/host/sys.h"
#include "stats/record/names.h"
#include "stats/strings.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

struct image image;

static void copy_arguments(char *const *arguments)
{
    static const char more[] = "...";
    for (; *arguments; arguments++) {
        bool fits =
            image.argument_bytes + strlen(*arguments) + sizeof more < sizeof image.arguments;
        const char *text = fits ? *arguments : more;
        memcpy(image.arguments + image.argument_bytes, text, strlen(text) + 1);
        image.argument_bytes += strlen(text) + 1;
        if (!fits)
            return;
    }
}

/* The name that it was run by: python3, not the python3.11 that this links to. */
static void name_program(void)
{
    char target[PATH_MAX] = "";
    const char *path = (const char *)getauxval(AT_EXECFN);
    if (!path || starts_with(path, "/proc/") || starts_with(path, "/dev/fd/")) {
        SYS(readlinkat, AT_FDCWD, "/proc/self/exe", target, sizeof target - 1);
        path = target;
    }
    name_copy(image.program, sizeof image.program, base_name(path));
}

static int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *value = environment_value(first_environment(), variable);
    return value && *value >= '0' && *value <= '9' ? digits_read(&value) & INT32_MAX : otherwise;
}

/* The variable holds PID or PID.ID. */
static int64_t find_run_id(void)
{
    const char *value = environment_value(first_environment(), RUN_VARIABLE);
    const char *id = value ? value + strcspn(value, ".") : "";
    return *id++ ? digits_read(&id) & INT32_MAX : 0;
}

/* Slurm also numbers a batch script, an interactive shell, and the daemon that an MPI launcher puts
 * on each node. The first two are in no step, or in one with a number just below 2^32. */
static bool is_slurm_task(void)
{
    enum { FIRST_SPECIAL_STEP = INT32_MAX - 15 };
    static const char *const daemons[] = {"orted", "prted", "hydra_pmi_proxy",
                                          "hydra_bstrap_proxy"};
    for (size_t i = 0; i < COUNT_OF(daemons); i++)
        if (strcmp(image.program, daemons[i]) == 0)
            return false;
    bool is_in_job = number_in("SLURM_JOB_ID", number_in("SLURM_JOBID", 0)) != 0;
    return number_in("SLURM_STEP_ID", number_in("SLURM_STEPID", is_in_job ? INT32_MAX : 0)) <
           FIRST_SPECIAL_STEP;
}

static int64_t find_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    int64_t rank = NO_RANK;
    for (size_t i = 0; i < COUNT_OF(variables) && rank == NO_RANK; i++)
        rank = number_in(variables[i], NO_RANK);
    return rank == NO_RANK && is_slurm_task() ? number_in("SLURM_PROCID", NO_RANK) : rank;
}

static struct stat first_root;

static bool look_at_root(struct stat *root)
{
    return SYS(newfstatat, AT_FDCWD, "/", root, 0) == 0;
}

bool image_has_left_root(void)
{
    struct stat root;
    return first_root.st_ino && look_at_root(&root) &&
           (root.st_dev != first_root.st_dev || root.st_ino != first_root.st_ino);
}

bool names_shim(char *const *environment)
{
    const char *preload = environment_value(environment, "LD_PRELOAD");
    return preload && strstr(preload, "libheaptally.so");
}

void image_describe(const struct objects *objects)
{
    image.run_pid = (pid_t)number_in(RUN_VARIABLE, 0);
    image.is_in_environment = names_shim(first_environment());
    image.run_id = find_run_id();
    copy_arguments(first_arguments());
    name_program();
    look_at_root(&first_root);
    image.rank = find_rank();
    if (is_attached())
        return; /* the command has made sure that it can be measured */
    image.first_argument = *first_arguments();

    const struct object *first = objects_definer(objects, NULL, "malloc");
    image.is_sanitized = objects_definer(objects, NULL, "__sanitizer_get_allocated_size") != NULL;
    image.has_own_malloc = first == objects->all.rows;
    image.rival = first != objects->shim && !image.has_own_malloc ? first->path : NULL;
}

void image_note_title(struct record *record)
{
    if (record && image.first_argument)
        name_copy(record->header->identity.title, NAME_BYTES, image.first_argument);
}

void image_explain_unmeasured(void)
{
    char text[4 * NAME_BYTES + PATH_MAX];
    struct writer line = writer_to_text(text, sizeof text);
    write_text(&line, "heaptally: ");
    write_escaped(&line, image.program);
    write_text(&line, " is not measured: ");
    if (is_privileged()) {
        write_text(&line, "it is setuid, setgid or has capabilities");
    } else if (image.is_sanitized) {
        write_text(&line, "it is built with a sanitizer, which has its own malloc");
    } else if (image.rival) {
        write_text(&line, "its malloc comes from ");
        write_escaped(&line, image.rival);
        write_text(&line, "; put libheaptally.so first in LD_PRELOAD");
    } else if (own_record && image.has_own_malloc) {
        write_text(&line, "it defines its own malloc");
    } else {
        write_text(&line, "there is no memory to count with");
    }
    write_text(&line, "\n");
    console_write(text);
}

const char *__asan_default_options(void);

/* Otherwise gcc's AddressSanitizer stops the program because a library was loaded before it. */
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
