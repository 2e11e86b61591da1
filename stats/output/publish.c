#include "stats/output/publish.h"

#include "stats/host/clock.h"
#include "stats/host/folder.h"
#include "stats/host/procfs.h"
#include "stats/output/members.h"
#include "stats/strings.h"

#include <errno.h>
#include <sys/stat.h>

struct move {
    struct staging *own;
    int from;
    bool is_over;
    bool has_left_some;
    struct publication *result;
};

static void move_profile(void *context, const char *name)
{
    struct move *move = context;
    const struct run *run = move->own->run;
    struct publication *result = move->result;
    const char *suffix = strrchr(name, '.');
    if (*name == '.' || !suffix || strcmp(suffix, ".json") != 0)
        return;
    int error = result->error ? result->error : profile_move(move->from, name, run->output_folder);
    if (!error)
        return;
    result->error = error;
    if (!spare_stand_in(run, run->spare_base, result->elsewhere) ||
        profile_move(move->from, name, result->elsewhere) < 0)
        move->has_left_some = true;
}

/* Unlocks it. */
static void empty(struct move *move, struct staging *staging)
{
    move->from = staging->folder;
    move->has_left_some = false;
    folder_visit(staging->folder, move_profile, move);
    staging->index.run.is_staged = false;
    if (move->has_left_some)
        memcpy(move->result->elsewhere, staging->path, sizeof staging->path);
    if (move->is_over && !move->has_left_some)
        staging_remove(staging);
    else
        staging_unlock(staging);
}

/* Root collects from its workers that have become other users. */
static void empty_that_of(void *context, uid_t user)
{
    struct move *move = context;
    AUTO_STAGING struct staging staging = STAGING_OF(move->own->run);
    if (user != (uid_t)SYS(geteuid) && staging_lock_of(&staging, user))
        empty(move, &staging);
}

static bool has_saved_records(const struct staging *own, uid_t user)
{
    AUTO_STAGING struct staging staging = STAGING_OF(own->run);
    return own->index.has_saved_records ||
           (user != (uid_t)SYS(geteuid) && staging_lock_of(&staging, user) &&
            staging.index.has_saved_records);
}

/* Once some records have become profiles, all do, so that the folder's sums are whole. */
static void save_records_of(void *own, uid_t user)
{
    if (has_saved_records(own, user) || run_save_records(own, user, KEPT_RECORDS, 1) > 0)
        run_save_records(own, user, 0, INT32_MAX);
}

static void publish(struct staging *staging, bool is_over, struct publication *result)
{
    registry_visit_users(save_records_of, staging);
    struct move move = {staging, .is_over = is_over, .result = result};
    if (staging_lock(staging, STAGING_IF_THERE))
        empty(&move, staging);
    registry_visit_users(empty_that_of, &move);
}

struct publication run_leave(struct staging *staging, bool at_once)
{
    struct publication result = {0};
    bool is_locked = staging_lock(staging, STAGING_IF_THERE);
    bool has_members = is_locked || run_has_members(staging->run, NULL);
    /* Two may leave together. Under the lock, the second sees that the first has gone. */
    if (is_locked || (has_members && staging_lock(staging, STAGING_MAKE))) {
        run_note_leaving(&staging->index);
        has_members = run_has_members(staging->run, &staging->index);
        staging_unlock(staging);
    }
    if (!has_members || at_once) {
        publish(staging, !has_members, &result);
    } else if (staging->index_fd >= 0 && staging->index.run.is_staged) {
        result.is_waiting = true;
        memcpy(result.elsewhere, staging->path, sizeof staging->path);
    }
    return result;
}

static bool is_long_untouched(const char *path)
{
    struct stat status = {0};
    int64_t kept_ns = REGISTRY_KEEP_SECONDS * SECOND_NS;
    return SYS(newfstatat, AT_FDCWD, path, &status, 0) == 0 &&
           clock_read_ns(CLOCK_REALTIME) - timespec_ns(status.st_mtim) > kept_ns;
}

/* Long after a run, a folder that its user has removed is not made again. */
static int look_for_parent(const char *folder)
{
    char parent[PATH_MAX] = "";
    struct stat status;
    memcpy(parent, folder, (size_t)(base_name(folder) - folder));
    return (int)SYS(newfstatat, AT_FDCWD, parent, &status, 0);
}

static void publish_if_abandoned(void *context, const struct run_index *index, const char *path)
{
    (void)context;
    const struct run *run = &index->run;
    bool is_in_sight = index->registry_device == registry_device() &&
                       run->leader.pid_namespace == procfs_pid_namespace();
    AUTO_STAGING struct staging staging = STAGING_OF(run);
    if ((is_in_sight ? run_has_members(run, index) : !is_long_untouched(path)) ||
        !staging_lock(&staging, STAGING_IF_THERE))
        return;
    staging_unlock(&staging);
    publish(&staging, true, &(struct publication){.error = look_for_parent(run->output_folder)});
}

void runs_publish_abandoned(int base)
{
    staging_visit(base, (uid_t)SYS(geteuid), publish_if_abandoned, NULL);
}
