#include "report/launch/lookout.h"

#include "report/arrays.h"
#include "report/input/outside.h"
#include "report/launch/last_seen.h"
#include "report/launch/sandboxes.h"
#include "stats/host/clock.h"
#include "stats/host/procfs.h"
#include "stats/text/rss_kinds.h"

#include <gelf.h>
#include <unistd.h>

/* Each kind of work waits for so many times as long as it took. */
enum {
    REST_AFTER_SEARCH = 50,
    REST_AFTER_LOOK = 200,
    REST_AFTER_SPLIT = 10,
    NOTABLE_CHANGE_PERCENT = 1
};

#define LEAST_WAIT_NS (10 * MILLISECOND_NS)
/* In a shorter run, a walk through all of /proc would show in its time. */
#define SHORT_RUN_NS (100 * MILLISECOND_NS)

struct watched {
    struct found_record record;
    bool has_ended;
    int64_t rss_bytes; /* at the last split */
    struct process process;
    struct scratch scratch;
};

struct lookout {
    GHashTable *last_seen;
    GPtrArray *sandboxes;
    int64_t look_due_ns;
    int64_t start_ns;
    int64_t search_due_ns;
    int64_t start_ticks;
    GArray *watched;
    bool watches_all;
};

struct lookout *lookout_new(bool watches_all)
{
    struct process_id own = {0};
    process_identify(0, &own, NULL);
    int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    struct lookout *lookout = g_new(struct lookout, 1);
    *lookout = (struct lookout){.last_seen = last_seen_new(),
                                .sandboxes = g_ptr_array_new(),
                                .look_due_ns = now_ns + LEAST_WAIT_NS,
                                .start_ns = now_ns,
                                .search_due_ns = now_ns + LEAST_WAIT_NS,
                                .start_ticks = own.start_ticks,
                                .watched = g_array_new(FALSE, FALSE, sizeof(struct watched)),
                                .watches_all = watches_all};
    return lookout;
}

void lookout_free(struct lookout *lookout)
{
    if (!lookout)
        return;
    FOR_EACH_ITEM (struct watched, watched, lookout->watched)
        scratch_release(&watched->scratch);
    g_array_unref(lookout->watched);
    g_hash_table_unref(lookout->last_seen);
    g_ptr_array_unref(lookout->sandboxes);
    g_free(lookout);
}

static bool is_go_program(pid_t pid)
{
    AUTO_CLOSED int fd = procfs_open(pid, "exe");
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    size_t names;
    bool is_go = false;
    if (elf && elf_getshdrstrndx(elf, &names) == 0) {
        GElf_Shdr header;
        for (Elf_Scn *section = NULL; !is_go && (section = elf_nextscn(elf, section));)
            is_go = gelf_getshdr(section, &header) &&
                    g_strcmp0(elf_strptr(elf, names, header.sh_name), ".go.buildinfo") == 0;
    }
    elf_end(elf);
    return is_go;
}

static bool is_watched(const struct lookout *lookout, const struct process_id *id)
{
    FOR_EACH_ITEM (const struct watched, watched, lookout->watched)
        if (watched->record.entry.id.pid == id->pid &&
            watched->record.entry.id.start_ticks == id->start_ticks)
            return true;
    return false;
}

GArray *lookout_records(const struct lookout *lookout)
{
    return sandboxes_records(lookout->sandboxes);
}

static void search(struct lookout *lookout)
{
    g_autoptr(GArray) records = lookout_records(lookout);
    last_seen_follow(lookout->last_seen, records, lookout->start_ticks);
    FOR_EACH_ITEM (const struct found_record, record, records) {
        const struct process_id *id = &record->entry.id;
        if (record->visible.pid && !record->entry.replaced &&
            id->start_ticks >= lookout->start_ticks && !is_watched(lookout, id) &&
            (lookout->watches_all || is_go_program(record->visible.pid)))
            g_array_append_vals(lookout->watched, &(struct watched){.record = *record}, 1);
    }
}

static void split_if_changed(struct watched *watched)
{
    pid_t pid = watched->record.visible.pid;
    int64_t rss_bytes = memory_of_process(pid).rss_bytes;
    watched->has_ended = !record_is_alive(&watched->record);
    if (watched->has_ended ||
        100 * ABS(rss_bytes - watched->rss_bytes) <= NOTABLE_CHANGE_PERCENT * watched->rss_bytes)
        return;
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered found;
    if (!record_read(&watched->record, RECORD_WITHOUT_SITES, &scratch, &found, NULL))
        return;
    /* Another run's is as good as gone. */
    watched->has_ended = found.process.run_pid != getpid();
    if (!watched->has_ended)
        outside_split(pid, &found, &scratch);
    if (!found.process.residency.measured)
        return;
    if (found.process.start_unix_ns == watched->process.start_unix_ns)
        own_rss_take_in(&found.process.own_rss, &watched->process);
    struct scratch older = watched->scratch;
    *watched = (struct watched){watched->record, false, rss_bytes, found.process, scratch};
    scratch = older;
}

int64_t lookout_look(void *context)
{
    struct lookout *lookout = context;
    int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    int64_t started_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    /* A long run is looked at less often. */
    int64_t wait_ns = CLAMP((now_ns - lookout->start_ns) / 100, LEAST_WAIT_NS, SECOND_NS);
    if (now_ns >= lookout->search_due_ns) {
        if (now_ns - lookout->start_ns >= SHORT_RUN_NS)
            sandboxes_find(lookout->sandboxes);
        search(lookout);
        int64_t searched_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        lookout->search_due_ns = now_ns + MAX(MIN((now_ns - lookout->start_ns) / 4, SECOND_NS),
                                              REST_AFTER_SEARCH * (searched_ns - started_ns));
        started_ns = searched_ns;
    }
    if (now_ns >= lookout->look_due_ns) {
        last_seen_look(lookout->last_seen);
        int64_t looked_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        lookout->look_due_ns = now_ns + MAX(wait_ns, REST_AFTER_LOOK * (looked_ns - started_ns));
        started_ns = looked_ns;
    }
    bool has_running = false;
    FOR_EACH_ITEM (struct watched, watched, lookout->watched) {
        if (!watched->has_ended)
            split_if_changed(watched);
        has_running |= !watched->has_ended;
    }
    int64_t rest_ns = REST_AFTER_SPLIT * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns);
    return MAX(wait_ns,
               has_running ? rest_ns : MIN(lookout->search_due_ns, lookout->look_due_ns) - now_ns);
}

struct observed lookout_last_seen(const struct lookout *lookout, const struct found_record *record)
{
    return last_seen_of(lookout->last_seen, record);
}

static void take_split(struct process *process, const struct process *read, struct scratch *scratch)
{
    region_list regions;
    if (!LIST_RESERVE(regions, scratch, read->residency_detail.regions.count))
        return;
    FOR_EACH (region, read->residency_detail.regions)
        regions.rows[regions.count++] = (struct region_row){
            region->kind, scratch_text(scratch, region->name, SIZE_MAX), region->bytes};
    process->residency = read->residency;
    process->residency_detail = read->residency_detail;
    process->residency_detail.regions = regions;
    process->memory.max_rss_bytes = MAX(process->memory.max_rss_bytes, read->memory.max_rss_bytes);
    process->mapped.resident_bytes = read->mapped.resident_bytes;
    /* Sites are only ever added. */
    for (size_t i = 0; i < MIN(process->sites.mapped_rows.count, read->sites.mapped_rows.count);
         i++) {
        struct site_row *row = &process->sites.mapped_rows.rows[i];
        row->resident_bytes = read->sites.mapped_rows.rows[i].resident_bytes;
        row->shared_bytes = read->sites.mapped_rows.rows[i].shared_bytes;
    }
}

/* NULL if it was never split. */
static const struct process *latest_split(const struct lookout *lookout,
                                          const struct process *process)
{
    FOR_EACH_ITEM (const struct watched, watched, lookout->watched) {
        const struct process *read = &watched->process;
        if (read->residency.measured && read->pid == process->pid &&
            read->start_unix_ns == process->start_unix_ns)
            return read;
    }
    return NULL;
}

void lookout_complete(const struct lookout *lookout, struct process *process,
                      struct scratch *scratch)
{
    const struct process *read = latest_split(lookout, process);
    if (!read)
        return;
    take_split(process, read, scratch);
    own_rss_take_in(&process->own_rss, read);
}

void lookout_add_highs(const struct lookout *lookout, struct process *process)
{
    const struct process *read = latest_split(lookout, process);
    struct own_rss *own = &process->own_rss;
    if (!read || !own->measured)
        return;
    /* The process has weighed all of heaptally's memory, which a look from outside cannot. */
    int64_t peak_bytes = own->peak_bytes;
    own_rss_take_in(own, read);
    own->peak_bytes = peak_bytes;
}
