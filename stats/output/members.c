#include "stats/output/members.h"

#include "stats/hash.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/output/keep.h"
#include "stats/read/recover.h"

struct search {
    const struct run *run;
    const struct run_index *index;
    struct process_id self;
    int registry;
    bool found;
    /* For saving records. */
    struct staging *staging;
    int to_pass;
    int most;
    int saved;
};

static uint64_t end_key(const struct process_id *id)
{
    return hash_fold(hash_fold(id->pid_namespace, (uint64_t)id->pid), (uint64_t)id->start_ticks);
}

static bool is_same(const struct process_id *a, const struct process_id *b)
{
    return end_key(a) == end_key(b);
}

void run_note_leaving(struct run_index *index)
{
    struct process_id self;
    process_identify(0, &self, NULL);
    index->leader_has_left |= is_same(&self, &index->run.leader);
    index->ends[index->end_count++ % REMEMBERED_ENDS] = end_key(&self);
}

/* From another pid namespace a leader cannot be checked. Its other processes there end with it. */
static bool stays(const struct search *search, const struct process_id *id)
{
    if (is_same(id, &search->self))
        return false;
    if (id->pid_namespace != search->self.pid_namespace)
        return is_same(id, &search->run->leader);
    for (size_t i = 0; search->index && i < REMEMBERED_ENDS; i++)
        if (search->index->ends[i] == end_key(id))
            return false;
    return pid_may_exist(id->pid) && process_goes_on(id);
}

static bool could_belong(const struct search *search, const struct registry_entry *entry)
{
    return entry->id.start_ticks >= search->run->leader.start_ticks &&
           entry->id.pid_namespace == search->self.pid_namespace;
}

static bool belongs(const struct search *search, const struct registry_entry *entry,
                    struct lineage *lineage)
{
    return record_read_lineage(search->registry, entry, lineage) &&
           run_equals(&lineage->run, search->run);
}

/* A note may be for a program that the shim never loads into. */
static void note_if_member(void *context, const struct registry_entry *entry)
{
    struct search *search = context;
    struct lineage lineage;
    if (!search->found && could_belong(search, entry) && !is_same(&entry->id, &search->self) &&
        pid_may_exist(entry->id.pid) && belongs(search, entry, &lineage))
        search->found =
            stays(search, &entry->id) && (!entry->replaced || process_may_load_shim(entry->id.pid));
}

static void search_user(void *context, uid_t user)
{
    struct search *search = context;
    AUTO_CLOSED int registry = search->found ? -1 : registry_open(user, false);
    search->registry = registry;
    if (registry >= 0)
        registry_visit(registry, note_if_member, search);
}

/* A worker that has become another user cannot see its parent's record. */
static bool has_hidden_parent(const struct search *search, pid_t ppid)
{
    struct process_id parent = search->self;
    return search->run->user != (uid_t)SYS(geteuid) && ppid > 0 &&
           process_identify_beside(ppid, &parent, NULL) == 0 &&
           parent.start_ticks >= search->run->leader.start_ticks && stays(search, &parent);
}

bool run_has_members(const struct run *run, const struct run_index *index)
{
    struct search search = {.run = run, .index = index};
    pid_t ppid = 0;
    process_identify(0, &search.self, &ppid);
    if ((!(index && index->leader_has_left) && stays(&search, &run->leader)) ||
        has_hidden_parent(&search, ppid))
        return true;
    registry_visit_users(search_user, &search);
    return search.found;
}

/* Whoever renames a record has it, and readers take it for saved. False if it had to stay. */
static bool save_record(const struct search *search, const struct registry_entry *entry)
{
    struct registry_entry claimed = {entry->id, true, entry->header_offset};
    guests_give_names(search->registry, entry);
    AUTO_CLOSED int fd = registry_open_record(search->registry, entry, O_RDONLY);
    if (fd < 0 || registry_rename(search->registry, entry, &claimed) < 0)
        return true;
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered found;
    char path[PATH_MAX];
    enum record_status status = record_recover(fd, NULL, RECORD_WHOLE, &scratch, &found);
    bool must_stay = status == RECORD_OK
                         ? profile_keep(search->staging, &found.process, false, &scratch, path) < 0
                         : status == RECORD_NO_MEMORY;
    if (must_stay)
        registry_rename(search->registry, &claimed, entry);
    else
        registry_remove(search->registry, &claimed);
    return !must_stay;
}

static void save_if_ended(void *context, const struct registry_entry *entry)
{
    struct search *search = context;
    struct lineage lineage;
    if (search->saved == search->most || entry->replaced || !could_belong(search, entry) ||
        pid_may_exist(entry->id.pid) || !belongs(search, entry, &lineage) || lineage.is_root ||
        record_may_be_in_use(search->registry, entry, &entry->id) || search->to_pass-- > 0)
        return;
    if (save_record(search, entry))
        search->saved++;
    else
        search->most = search->saved;
}

int run_save_records(struct staging *staging, uid_t user, int kept, int most)
{
    AUTO_CLOSED int registry = registry_open(user, false);
    struct search search = {.run = staging->run,
                            .self.pid_namespace = procfs_pid_namespace(),
                            .registry = registry,
                            .staging = staging,
                            .to_pass = kept,
                            .most = most};
    if (registry >= 0)
        registry_visit(registry, save_if_ended, &search);
    if (search.saved > 0 && staging_lock(staging, STAGING_MAKE)) {
        staging->index.has_saved_records = true;
        staging_unlock(staging);
    }
    return search.saved;
}
