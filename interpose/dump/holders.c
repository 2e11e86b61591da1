#include "interpose/dump/holders.h"

#include "interpose/dump/demangle.h"
#include "interpose/dump/names.h"
#include "interpose/stacks/elf_file.h"
#include "stats/blame/holders.h"
#include "stats/blame/passing.h"
#include "stats/host/sys.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"

/* The rows that held something at the last snapshot's summary. A node keeps its number. */
static struct {
    int64_t snapshot;
    LIST(struct site_row) rows;
    struct scratch scratch;
} last;

struct search {
    struct process *process;
    struct scratch *scratch;
};

/* One file at a time, since the program may have few descriptors to spare. */
struct open_module {
    const struct module_row *module;
    int fd;
};

static size_t read_module(void *context, const struct module_row *module, uint64_t offset,
                          void *bytes, size_t count)
{
    struct open_module *last_read = context;
    if (last_read->module != module) {
        sys_close_if_open(&last_read->fd);
        *last_read = (struct open_module){module, elf_file_open_loaded(module).fd};
    }
    return last_read->fd < 0 ? 0
                             : (size_t)larger(SYS(pread64, last_read->fd, bytes, count, offset), 0);
}

static void find_passing(struct call_sites *sites)
{
    struct open_module last_read = {.fd = -1};
    struct passing_search search = {read_module, .context = &last_read};
    passing_find(&search, sites);
    passing_search_release(&search);
    sys_close_if_open(&last_read.fd);
}

static void find_changes(struct tally *tally, struct call_sites *sites)
{
    tally_clear(tally, false);
    FOR_EACH (row, sites->rows)
        tally_add(tally, row, row->cost.live_bytes, row->live_bytes_error);
    FOR_EACH (row, last.rows)
        tally_add(tally, row, -row->cost.live_bytes, row->live_bytes_error);
    sites->changed_since = last.snapshot;
    sites->changes = tally_top(tally, SUMMARY_HOLDERS, EITHER_SIGN);
}

static void remember(const struct process *process)
{
    size_t count = 0;
    FOR_EACH (row, process->sites.rows)
        count += row->cost.live_bytes != 0;
    scratch_release(&last.scratch);
    last.snapshot = LIST_RESERVE(last.rows, &last.scratch, count) ? process->snapshot : 0;
    FOR_EACH (row, process->sites.rows)
        if (last.snapshot && row->cost.live_bytes)
            last.rows.rows[last.rows.count++] = *row;
}

static void find_all(void *context)
{
    struct search *search = context;
    struct process *process = search->process;
    struct call_sites *sites = &process->sites;
    locations_name(sites, search->scratch);
    find_passing(sites);
    struct tally tally = {process, .results = search->scratch};
    if (tally_begin(&tally, last.rows.count)) {
        find_heap_holders(&tally, sites);
        if (mapped_leads(process))
            find_mapped_holders(&tally, sites);
        if (pinning_matters(process))
            find_first_pinner(&tally, sites);
        if (process->snapshot)
            find_changes(&tally, sites);
    }
    tally_end(&tally);
    if (process->snapshot)
        remember(process);
}

void holders_find_by_symbols(struct process *process, struct scratch *scratch)
{
    if (process->sites.nodes.count > 0)
        call_on_demangler_stack(find_all, &(struct search){.process = process, .scratch = scratch});
}
