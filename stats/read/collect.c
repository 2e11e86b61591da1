#include "stats/read/collect.h"

#include "stats/count/epochs.h"
#include "stats/count/history.h"
#include "stats/count/ledger.h"
#include "stats/count/own_rss.h"
#include "stats/count/requests.h"
#include "stats/host/procfs.h"
#include "stats/read/collection.h"
#include "stats/record/names.h"

#include <string.h>

const char *const shortfall_texts[SHORTFALL_COUNT] = {
#define X(name, text) [SHORTFALL_##name] = (text),
    SHORTFALLS(X)
#undef X
};

#define TEXT_OF(scratch, field) scratch_text(scratch, field, sizeof(field) - 1)

static bool collect_names(struct collection *collection)
{
    for (enum table_id table = 0; table < (enum table_id)NAMED_TABLES; table++) {
        uint32_t rows = table_rows(collection->copy, table);
        const char **names = scratch_take(collection->scratch, rows, sizeof *names);
        if (!names)
            return false;
        for (uint32_t row = 0; row < rows; row++)
            names[row] = scratch_text(collection->scratch, name_at(collection->copy, table, row),
                                      NAME_BYTES);
        collection->names[table] = names;
    }
    return true;
}

static const char *title_of(const struct collection *collection, const struct identity *identity)
{
    const struct process *process = collection->process;
    char as_started[NAME_BYTES];
    name_copy(as_started, sizeof as_started, process->command.count ? *process->command.rows : "");
    if (strncmp(identity->title, as_started, sizeof as_started) == 0)
        return "";
    /* Some pad it to the length of what it replaces. */
    size_t length = strnlen(identity->title, sizeof identity->title - 1);
    while (length > 0 && identity->title[length - 1] == ' ')
        length--;
    return scratch_text(collection->scratch, identity->title, length);
}

static void collect_identity(const struct collection *collection)
{
    const struct identity *identity = &collection->copy->header->identity;
    struct process *process = collection->process;
    process->pid = identity->id.pid;
    process->ppid = identity->ppid;
    process->image = collection->copy->header->lineage.image;
    process->run_pid = identity->run_pid;
    process->run_id = identity->run_id;
    process->forked = identity->forked != 0;
    process->dropped_preload = identity->dropped_preload != 0;
    process->program = TEXT_OF(collection->scratch, identity->program);
    process->title = title_of(collection, identity);
    process->replaced_by = TEXT_OF(collection->scratch, identity->replaced_by);
    process->host = TEXT_OF(collection->scratch, identity->host);
    process->rank = identity->rank;
    const struct attachment *attachment = &identity->attachment;
    process->attachment =
        (struct attachment){attachment->age_ns > 0, within_figures(larger(attachment->age_ns, 0)),
                            within_figures(larger(attachment->rss_bytes, 0)),
                            within_figures(larger(attachment->anonymous_bytes, 0))};
    process->allocator = TEXT_OF(collection->scratch, identity->allocator);
    process->state = identity->state;
    process->exit_status = identity->exit_status;
    process->start_unix_ns = identity->start_unix_ns;
    process->sites.mode = identity->stacks_mode;
    process->sites.sample_bytes = collection->copy->header->sample_bytes;
}

static bool collect_command(const struct collection *collection)
{
    const struct record *copy = collection->copy;
    size_t row_bytes = sizeof(struct stored_text);
    uint32_t rows = table_rows(copy, TABLE_TEXT);
    char *text = scratch_take(collection->scratch, rows + 1, row_bytes);
    if (!text)
        return false;
    for (uint32_t row = 0; row < rows; row++)
        memcpy(text + row * row_bytes, table_row(copy, TABLE_TEXT, row), row_bytes);
    const char *end =
        text + smaller(larger(copy->header->text_bytes, 0), (int64_t)(rows * row_bytes));
    size_t count = 0;
    for (const char *argument = text; argument < end; argument += strlen(argument) + 1)
        count++;
    struct process *process = collection->process;
    if (!LIST_RESERVE(process->command, collection->scratch, count))
        return false;
    for (const char *argument = text; argument < end; argument += strlen(argument) + 1)
        process->command.rows[process->command.count++] = argument;
    return true;
}

static bool collect_warnings(const struct collection *collection)
{
    struct process *process = collection->process;
    if (!LIST_RESERVE(process->warnings, collection->scratch, SHORTFALL_COUNT))
        return false;
    for (int shortfall = 0; shortfall < SHORTFALL_COUNT; shortfall++) {
        if (collection->copy->header->shortfalls[shortfall])
            process->warnings.rows[process->warnings.count++] = shortfall_texts[shortfall];
    }
    return true;
}

/* A thread knows its own highs, which the process may have missed within its error; but it learns
 * late of other threads' frees. Each figure corrects the other. */
static void reconcile_peaks(struct process *process, enum size_kind kind, int64_t seen_bytes)
{
    const struct totals *totals = &process->totals;
    struct size_group *whole = kind == SMALL ? &process->small : &process->large;
    group_raise_peak(whole, seen_bytes);
    int64_t most = larger(smaller(whole->peak_bytes, totals->peak_bytes) + totals->peak_error_bytes,
                          whole->peak_bytes);
    FOR_EACH (arena, process->arenas) {
        struct size_group *part = kind == SMALL ? &arena->small : &arena->large;
        part->peak_bytes = smaller(part->peak_bytes, most);
        group_raise_peak(whole, part->peak_bytes);
    }
}

static void collect_peak(const struct collection *collection)
{
    const struct footprint *footprint = &collection->copy->header->footprint;
    struct process *process = collection->process;
    struct totals *totals = &process->totals;
    totals->peak_bytes = footprint->peak_bytes;
    totals->peak_blocks = footprint->peak_blocks;
    totals->peak_time_ns = smaller(footprint->peak_time_ns, process->duration_ns);
    totals->peak_error_bytes = footprint_error_bytes(collection->copy);
    /* A large block that was being published just then may be on either side of the peak. */
    int64_t excess = -totals->peak_bytes;
    FOR_EACH (phase, process->phases)
        excess += phase->cost.at_peak_bytes;
    totals->peak_error_bytes = larger(totals->peak_error_bytes, larger(excess, -excess));
    reconcile_peaks(process, SMALL, footprint->small_peak_bytes);
    reconcile_peaks(process, LARGE, footprint->large_peak_bytes);
}

static void collect_limit(const struct collection *collection)
{
    const struct stored_limit *limit = &collection->copy->header->limit;
    if (limit->limit_bytes <= 0)
        return;
    collection->process->limit = (struct limit_event){
        .measured = true,
        .task = limit->task == NO_ROW ? "" : collection->names[TABLE_TASK_NAMES][limit->task],
        .limit_bytes = limit->limit_bytes,
        .request_bytes = limit->request_bytes,
        .live_bytes = limit->live_bytes,
        .time_ns = limit->time_ns,
        .stack = limit->stack < table_rows(collection->copy, TABLE_NODES) ? (int64_t)limit->stack
                                                                          : NO_NODE,
    };
}

/* The heap may stand at its peak right now, with no free yet to have shown it. And a copy of busy
 * threads, or of one stopped in mid-call, may hold more than was published. */
static void observe_present(struct record *copy, int64_t time_ns)
{
    struct tally totals = ledger_totals(copy);
    ledger_observe(copy, &totals, time_ns);
    struct footprint *footprint = &copy->header->footprint;
    struct observation observation = {.level = tally_level(&totals), .time_ns = time_ns};
    int64_t excess = observation.level.bytes - footprint->peak_bytes;
    if (footprint_observe(copy, &observation))
        footprint->peak_error_bytes += excess;
    footprint->bytes = observation.level.bytes;
    footprint->blocks = observation.level.blocks;
}

static struct stored_epoch bring_up_to_date(struct record *copy, int64_t time_ns,
                                            struct memory *memory)
{
    struct history *history = &copy->header->history;
    requests_apply(copy);
    time_ns = larger(time_ns, larger(history->latest_ns, copy->header->footprint.peak_time_ns));
    observe_present(copy, time_ns);
    struct stored_epoch open_epoch = epoch_so_far(copy, time_ns);
    if (memory->rss_bytes)
        history->rss_bytes = memory->rss_bytes;
    history_finish(copy, (struct moment){time_ns, footprint_level(copy)});
    memory->rss_bytes = history->rss_bytes;
    memory->max_rss_bytes = larger(memory->max_rss_bytes, history->max_rss_bytes);
    memory->mapped_bytes = copy->header->mapped_bytes;
    return open_epoch;
}

struct memory memory_of_process(pid_t pid)
{
    struct rss_reading now = procfs_read_rss(pid);
    return (struct memory){.rss_bytes = now.rss_bytes,
                           .max_rss_bytes = now.max_rss_bytes,
                           .file_rss_bytes = now.file_bytes};
}

static struct own_rss collect_own_rss(struct stored_own_rss *own, struct memory memory)
{
    own_rss_observe(
        own, (struct rss_reading){memory.rss_bytes, memory.max_rss_bytes, memory.file_rss_bytes});
    return (struct own_rss){own->peak_bytes > 0,
                            .peak_bytes = larger(own->peak_bytes - own->untallied_bytes, 0)};
}

enum record_status record_collect(struct record *copy, int64_t time_ns, struct memory memory,
                                  struct scratch *scratch, struct recovered *result)
{
    struct own_rss own_rss = collect_own_rss(&copy->header->own_rss, memory);
    struct stored_epoch open_epoch = bring_up_to_date(copy, time_ns, &memory);
    /* Of a killed process, the two were last read at different times. */
    if (memory.max_rss_bytes)
        memory.max_rss_bytes = larger(memory.max_rss_bytes, own_rss.peak_bytes);
    struct process *process = &result->process;
    *process =
        (struct process){.memory = memory, .own_rss = own_rss, .duration_ns = open_epoch.end_ns};
    result->origin_sites = (struct origin_sites){0};
    struct collection collection = {.copy = copy,
                                    .scratch = scratch,
                                    .process = process,
                                    .origin_sites = &result->origin_sites};
    if (!collect_names(&collection) || !collect_command(&collection) ||
        !collect_history(&collection, open_epoch) || !collect_costs(&collection) ||
        !collect_warnings(&collection) || !collect_pauses(&collection))
        return RECORD_NO_MEMORY;
    struct run *run = scratch_take(scratch, 1, sizeof *run);
    if (!run)
        return RECORD_NO_MEMORY;
    *run = copy->header->lineage.run;
    run->output_folder[PATH_MAX - 1] = '\0';
    result->run = run;
    result->output_folder = run->output_folder;
    result->keep_snapshots = larger(copy->header->identity.keep_snapshots, 1);
    result->landmarks = copy->header->landmarks;
    collect_identity(&collection);
    collect_peak(&collection);
    collect_limit(&collection);
    bool sound = copy->lacks_sites || (collect_stacks(&collection) && collect_sites(&collection) &&
                                       collect_moments(&collection) && collect_growth(&collection));
    sound = sound && collect_sightings(&collection) && collect_mapped(&collection);
    return scratch->exhausted ? RECORD_NO_MEMORY : sound ? RECORD_OK : RECORD_DAMAGED;
}
