/* After its start the index has the sums, then the weights of the kept profiles, then their
 * digests. Only a profile that takes another's place reads more than a few rows. */
#include "stats/output/keep.h"

#include "stats/host/sys.h"

enum { MAX_SUMS = 64 }; /* the last takes all further programs */

static int64_t sum_offset(int64_t row)
{
    return (int64_t)sizeof(struct run_index) + row * (int64_t)sizeof(struct digest);
}

static int64_t weight_offset(int64_t row)
{
    return sum_offset(MAX_SUMS) + row * (int64_t)sizeof(int64_t);
}

static int64_t digest_offset(const struct staging *staging, int64_t row)
{
    return weight_offset(staging->index.run.keep_profiles) + row * (int64_t)sizeof(struct digest);
}

static bool get(const struct staging *staging, int64_t offset, void *row, size_t bytes)
{
    return SYS(pread64, staging->index_fd, row, bytes, offset) == (long)bytes;
}

static bool put(const struct staging *staging, int64_t offset, const void *row, size_t bytes)
{
    return SYS(pwrite64, staging->index_fd, row, bytes, offset) == (long)bytes;
}

static bool get_digest(const struct staging *staging, int64_t offset, struct digest *digest)
{
    bool whole = get(staging, offset, digest, sizeof *digest);
    digest->program[NAME_BYTES - 1] = digest->host[NAME_BYTES - 1] = '\0';
    return whole && digest->stacks_mode >= 0 && digest->stacks_mode <= STACKS_NONE;
}

static bool put_kept(const struct staging *staging, int64_t row, const struct digest *digest)
{
    int64_t weight = digest_weight(digest);
    return put(staging, digest_offset(staging, row), digest, sizeof *digest) &&
           put(staging, weight_offset(row), &weight, sizeof weight);
}

/* The first of these that can be written takes a profile. */
struct places {
    const char *first;
    const char *second;
};

static struct places places_of(const struct staging *staging)
{
    const char *output = staging->run->output_folder;
    return staging->index.run.is_staged ? (struct places){staging->path, output}
                                        : (struct places){output, staging->path};
}

static bool remove_file(const struct staging *staging, const struct process *process)
{
    struct places places = places_of(staging);
    return profile_remove(places.first, process) || profile_remove(places.second, process);
}

static bool save_sum(const struct staging *staging, const struct digest *sum,
                     struct scratch *scratch)
{
    struct places places = places_of(staging);
    struct process process;
    char path[PATH_MAX];
    if (!digest_profile(sum, scratch, &process))
        return false;
    if (sum->merged.profiles == 0)
        return remove_file(staging, &process);
    return profile_replace(places.first, &process, scratch) ||
           profile_replace(places.second, &process, scratch) ||
           profile_save(places.first, &process, scratch, path) == 0 ||
           profile_save(places.second, &process, scratch, path) == 0;
}

/* Returns the row of the sum for a digest's program, which is past the last if there is none. */
static int64_t find_sum(const struct staging *staging, const struct digest *part,
                        struct digest *sum)
{
    int64_t row = 0;
    while (row < staging->index.sums && get_digest(staging, sum_offset(row), sum) &&
           row < MAX_SUMS - 1 && strcmp(sum->program, part->program) != 0)
        row++;
    return row;
}

/* If only its file cannot be written now, the next addition makes that good. */
static bool add_to_sums(struct staging *staging, const struct digest *part, struct scratch *scratch)
{
    struct digest sum;
    int64_t row = find_sum(staging, part, &sum);
    if (row < staging->index.sums) {
        digest_add(&sum, part);
    } else {
        sum = *part;
        if (row == MAX_SUMS - 1)
            memcpy(sum.program, OTHER_NAME, sizeof OTHER_NAME);
    }
    if (!put(staging, sum_offset(row), &sum, sizeof sum))
        return false;
    staging->index.sums = larger(staging->index.sums, row + 1);
    save_sum(staging, &sum, scratch);
    return true;
}

/* A file that cannot be removed, or that the user has taken away, is not counted a second time. */
static void drop(struct staging *staging, const struct digest *digest, struct scratch *scratch)
{
    struct process process = digest_first_process(digest);
    if (remove_file(staging, &process))
        add_to_sums(staging, digest, scratch);
}

static bool is_full(const struct run_index *index)
{
    return index->kept_profiles >= index->run.keep_profiles;
}

static int64_t lightest(const int64_t *weights, int64_t count)
{
    int64_t found = 0;
    for (int64_t row = 1; row < count; row++)
        found = weights[row] <= weights[found] ? row : found;
    return found;
}

static void replace_lightest(struct staging *staging, const struct digest *digest,
                             struct scratch *scratch)
{
    int64_t count = staging->index.kept_profiles;
    int64_t *weights = scratch_take(scratch, (size_t)count, sizeof *weights);
    if (!weights || !get(staging, weight_offset(0), weights, (size_t)count * sizeof *weights))
        return;
    int64_t row = lightest(weights, count);
    struct digest other;
    if (weights[row] >= digest_weight(digest)) {
        drop(staging, digest, scratch);
    } else if (get_digest(staging, digest_offset(staging, row), &other) &&
               put_kept(staging, row, digest)) {
        weights[row] = digest_weight(digest);
        drop(staging, &other, scratch);
    }
    staging->index.least_kept_weight = weights[lightest(weights, count)];
}

static void enrol(struct staging *staging, const struct digest *digest, struct scratch *scratch)
{
    if (!staging_lock(staging, STAGING_MAKE))
        return;
    if (is_full(&staging->index))
        replace_lightest(staging, digest, scratch);
    else if (put_kept(staging, staging->index.kept_profiles, digest))
        staging->index.kept_profiles++;
    staging_unlock(staging);
}

static bool is_bounded(const struct staging *staging, bool is_root)
{
    return !is_root && staging->run->keep_profiles != KEEP_ALL_PROFILES;
}

int profile_keep(struct staging *staging, const struct process *process, bool is_root,
                 struct scratch *scratch, char path[PATH_MAX])
{
    const char *output = staging->run->output_folder;
    if (!staging_lock(staging, STAGING_MAKE))
        return profile_save(output, process, scratch, path);
    struct digest digest = digest_of(process);
    bool is_summed = is_bounded(staging, is_root) && is_full(&staging->index) &&
                     digest_weight(&digest) <= staging->index.least_kept_weight &&
                     add_to_sums(staging, &digest, scratch);
    staging_unlock(staging);
    *path = '\0';
    if (is_summed)
        return 0;

    /* A large profile takes a while to write, so that is not done under the lock. */
    struct places places = places_of(staging);
    int first_error = profile_save(places.first, process, scratch, path);
    int second_error = first_error ? profile_save(places.second, process, scratch, path) : 0;
    if (second_error)
        return places.first == output ? first_error : second_error;
    if (is_bounded(staging, is_root))
        enrol(staging, &digest, scratch);
    return 0;
}

/* The profile is one of the latest, unless it took another's place. */
static void forget_kept(struct staging *staging, const struct digest *digest)
{
    struct run_index *index = &staging->index;
    struct digest kept;
    for (int64_t row = index->kept_profiles; row-- > 0;) {
        if (!get_digest(staging, digest_offset(staging, row), &kept) || kept.pid != digest->pid ||
            kept.start_unix_ns != digest->start_unix_ns)
            continue;
        if (get_digest(staging, digest_offset(staging, index->kept_profiles - 1), &kept) &&
            put_kept(staging, row, &kept))
            index->kept_profiles--;
        index->least_kept_weight = 0;
        return;
    }
}

void profile_take_back(struct staging *staging, const struct digest *digest, bool is_root,
                       struct scratch *scratch)
{
    struct process process = digest_first_process(digest);
    if (!staging_lock(staging, STAGING_IF_THERE)) {
        profile_remove(staging->run->output_folder, &process);
        return;
    }
    struct digest sum;
    int64_t row = find_sum(staging, digest, &sum);
    if (remove_file(staging, &process)) {
        if (is_bounded(staging, is_root))
            forget_kept(staging, digest);
    } else if (is_bounded(staging, is_root) && row < staging->index.sums) {
        digest_subtract(&sum, digest);
        if (put(staging, sum_offset(row), &sum, sizeof sum))
            save_sum(staging, &sum, scratch);
    }
    staging_unlock(staging);
}

bool limit_snapshot_is_kept(struct staging *staging)
{
    if (!is_bounded(staging, false) || !staging_lock(staging, STAGING_MAKE))
        return true;
    bool is_kept = staging->index.limit_snapshots++ < staging->index.run.keep_profiles;
    staging_unlock(staging);
    return is_kept;
}
