#include "report/analysis/chosen_moment.h"

#include "report/analysis/moment_sites.h"
#include "report/analysis/processes.h"
#include "report/input/interval.h"
#include "report/suggest.h"
#include "stats/settings/quantity.h"
#include "stats/text/schema.h"
#include "stats/text/units.h"

static bool is_numbered(const char *text, const char *prefix, int64_t *number)
{
    return g_str_has_prefix(text, prefix) && !count_parse(text + strlen(prefix), number) &&
           *number > 0;
}

bool moment_parse(const char *text, struct moment_request *request, GError **error)
{
    *request = (struct moment_request){text, MOMENT_PEAK, .number = 1};
    double time_us;
    if (strcmp(text, "peak") == 0 || is_numbered(text, "peak:", &request->number))
        return true;
    if (strcmp(text, "end") == 0) {
        request->kind = MOMENT_END;
    } else if (is_numbered(text, "epoch:", &request->number)) {
        request->kind = MOMENT_EPOCH;
    } else if (g_str_has_prefix(text, "phase:")) {
        request->kind = MOMENT_PHASE;
        request->phase = strchr(text, ':') + 1;
    } else if (time_parse(text, &time_us) && time_us >= 0 &&
               time_us * (double)MICROSECOND_NS < (double)MAX_AMOUNT) {
        request->kind = MOMENT_TIME;
        request->number = (int64_t)(time_us * (double)MICROSECOND_NS);
    } else {
        return fail(error, "--at: '%s' is not " MOMENT_FORMS, text);
    }
    return true;
}

/* The rows of any profile have these two moments in full, so they need no holdings. */
static struct moment_row highest_peak_of(const struct process *process, bool of_mapped)
{
    int64_t time_ns = of_mapped ? process->mapped.peak_time_ns : process->totals.peak_time_ns;
    return (struct moment_row){
        MOMENT_PEAK,
        1,
        "",
        time_ns,
        time_ns,
        .live_bytes = of_mapped ? process->mapped.peak_bytes : process->totals.peak_bytes};
}

static struct moment_row end_of(const struct process *process, bool of_mapped)
{
    return (struct moment_row){
        MOMENT_END,
        0,
        "",
        process->duration_ns,
        process->duration_ns,
        .live_bytes =
            larger(of_mapped ? process->mapped.live_bytes : process->totals.live_bytes, 0)};
}

static int64_t distance_ns(const struct moment_row *moment, int64_t time_ns)
{
    return larger(larger(moment->time_ns - time_ns, time_ns - moment->until_ns), 0);
}

/* With no heap call since the timeline's last change, the end has lasted from then. */
static int64_t still_since_ns(const struct process *process)
{
    const struct timeline_point *points = process->timeline.rows;
    size_t at = process->timeline.count;
    while (at > 1 && points[at - 1].peak_bytes == process->totals.live_bytes &&
           points[at - 1].live_bytes == process->totals.live_bytes)
        at--;
    int64_t since_ns = at ? points[at - 1].time_ns : process->duration_ns;
    FOR_EACH (moment, process->sites.moments)
        if (moment->kind == MOMENT_TIME)
            since_ns = larger(since_ns, moment->until_ns);
    return smaller(since_ns, process->duration_ns);
}

static struct chosen_moment find_time(const struct process *process, int64_t time_ns)
{
    struct moment_row best = end_of(process, false);
    best.time_ns = still_since_ns(process);
    struct moment_row peak = highest_peak_of(process, false);
    best = distance_ns(&peak, time_ns) < distance_ns(&best, time_ns) ? peak : best;
    FOR_EACH (moment, process->sites.moments)
        best = distance_ns(moment, time_ns) < distance_ns(&best, time_ns) ? *moment : best;
    return (struct chosen_moment){true, distance_ns(&best, time_ns) > 0, .moment = best};
}

static bool is_in_span_of(const struct process *process, const struct moment_row *moment,
                          const char *phase)
{
    return ANY(span, process->spans,
               strcmp(span->phase, phase) == 0 && span->start_ns <= moment->until_ns &&
                   moment->time_ns <= span->end_ns);
}

static struct chosen_moment find_phase_peak(const struct process *process, const char *name)
{
    const struct phase_row *phase = NULL;
    FOR_EACH (row, process->phases)
        phase = strcmp(row->name, name) == 0 ? row : phase;
    if (!phase)
        return (struct chosen_moment){0};
    struct moment_row peak = highest_peak_of(process, false);
    const struct moment_row *own = NULL;
    const struct moment_row *within = NULL;
    FOR_EACH (moment, process->sites.moments) {
        if (moment->kind == MOMENT_PHASE && strcmp(moment->phase, name) == 0)
            own = moment;
        else if ((!within || moment->live_bytes > within->live_bytes) &&
                 moment->live_bytes <= phase->peak_bytes && is_in_span_of(process, moment, name))
            within = moment;
    }
    if (phase->peak_bytes == peak.live_bytes &&
        (!own || own->time_ns == peak.time_ns || own->live_bytes < peak.live_bytes / 100 * 99))
        return (struct chosen_moment){true, .moment = peak};
    const struct moment_row *best = own ? own : within;
    if (!best)
        return (struct chosen_moment){0};
    return (struct chosen_moment){true, !own || own->live_bytes < phase->peak_bytes / 100 * 99,
                                  .moment = *best};
}

static struct chosen_moment find(const struct process *process,
                                 const struct moment_request *request, bool of_mapped)
{
    bool is_open_epoch = request->kind == MOMENT_EPOCH && process->epochs.count > 0 &&
                         process->epochs.rows[process->epochs.count - 1].number == request->number;
    if (request->kind == MOMENT_END || is_open_epoch)
        return (struct chosen_moment){true, .moment = end_of(process, of_mapped)};
    if (request->kind == MOMENT_PEAK && request->number == 1)
        return (struct chosen_moment){true, .moment = highest_peak_of(process, of_mapped)};
    if (of_mapped)
        return (struct chosen_moment){0};
    if (request->kind == MOMENT_TIME)
        return find_time(process, request->number);
    if (request->kind == MOMENT_PHASE)
        return find_phase_peak(process, request->phase);
    FOR_EACH (moment, process->sites.moments)
        if (moment->kind == (int)request->kind && moment->number == request->number)
            return (struct chosen_moment){true, .moment = *moment};
    return (struct chosen_moment){0};
}

static bool give_rows_their_parts(struct process *process, struct scratch *scratch)
{
    struct call_sites *sites = &process->sites;
    struct moment_row *moment = &sites->chosen.moment;
    bool is_end = moment->kind == MOMENT_END;
    if (is_end || (moment->kind == MOMENT_PEAK && moment->number == 1)) {
        moment->other_bytes = 0;
        FOR_EACH (row, sites->mapped_rows)
            row->at_moment_bytes = is_end ? row->cost.live_bytes : row->cost.at_peak_bytes;
        FOR_EACH (row, sites->rows) {
            row->at_moment_bytes = is_end ? row->cost.live_bytes : row->cost.at_peak_bytes;
            row->at_moment_bytes_error = is_end ? row->live_bytes_error : row->at_peak_bytes_error;
        }
        return true;
    }
    g_autoptr(GHashTable) known = rows_by_holder_new(sites);
    struct site_row *rows =
        scratch_take(scratch, sites->rows.count + moment->holdings.count + 1, sizeof *rows);
    if (!rows)
        return false;
    size_t count = 0;
    FOR_EACH (row, sites->rows)
        rows[count++] = *row;
    FOR_EACH (holding, moment->holdings) {
        const struct site_row *same = row_of_holding(known, holding);
        struct site_row *row = same ? &rows[same - sites->rows.rows] : &rows[count++];
        if (!same)
            *row = (struct site_row){holding->node, holding->phase,
                                     .exact_frames = holding->exact_frames};
        row->at_moment_bytes += holding->bytes;
        row->at_moment_bytes_error = larger(row->at_moment_bytes_error, holding->error);
    }
    if (moment->other_bytes > 0)
        rows[count++] =
            (struct site_row){NO_NODE, NO_PHASE, .at_moment_bytes = moment->other_bytes};
    sites->rows.rows = rows;
    sites->rows.count = count;
    return true;
}

static bool refuse_phase(const struct profile *profile, const char *name, GError **error)
{
    struct suggestion suggestion = {.typed = name};
    FOR_EACH (process, profile->processes) {
        FOR_EACH (phase, process->phases) {
            if (strcmp(phase->name, name) == 0)
                return fail(error, "no moment of phase '%s' was kept; --phase shows its blocks",
                            name);
            suggestion_consider(&suggestion, phase->name);
        }
    }
    return suggestion.best
               ? fail(error, "there is no phase '%s'; did you mean '%s'?", name, suggestion.best)
               : fail(error, "there is no phase '%s'", name);
}

static bool refuse(const struct profile *profile, const struct moment_request *request,
                   bool of_mapped, GError **error)
{
    if (of_mapped)
        return fail(error, "the holders of mapped memory are known only --at=peak and --at=end");
    if (request->kind == MOMENT_TIME)
        return fail(error, "no process was running at %s", request->text);
    if (request->kind == MOMENT_PHASE)
        return refuse_phase(profile, request->phase, error);
    int64_t least = INT64_MAX;
    int64_t most = 1;
    FOR_EACH (process, profile->processes) {
        FOR_EACH (moment, process->sites.moments) {
            if (moment->kind == (int)request->kind) {
                least = smaller(least, moment->number);
                most = larger(most, moment->number);
            }
        }
        if (request->kind == MOMENT_EPOCH && process->epochs.count > 0)
            most = larger(most, process->epochs.rows[process->epochs.count - 1].number);
    }
    const char *kind = request->kind == MOMENT_PEAK ? "peak" : "epoch";
    if (least >= most)
        return fail(error, "there is no %s; this profile has only %s:%ld", request->text, kind,
                    most);
    return fail(error, "there is no %s; this profile has %s:%ld to %s:%ld", request->text, kind,
                least, kind, most);
}

bool profile_choose_moment(struct profile *profile, const struct moment_request *request,
                           bool of_mapped, struct scratch *scratch, GError **error)
{
    bool shares_clock = request->kind == MOMENT_TIME && !is_one_process(profile);
    FOR_EACH (process, profile->processes) {
        /* Among several, a time counts from the start of the first, and is of those that ran then.
         */
        struct moment_request own = *request;
        own.number -=
            shares_clock ? process->start_unix_ns - profile->processes.rows->start_unix_ns : 0;
        if (shares_clock && (own.number < 0 || own.number > process->duration_ns))
            continue;
        process->sites.chosen = find(process, &own, of_mapped);
        process->sites.chosen.asked = request->text;
        if (process->sites.chosen.measured && !give_rows_their_parts(process, scratch))
            return fail(error, "there is not enough memory for the call sites");
    }
    return ANY(process, profile->processes, process->sites.chosen.measured) ||
           refuse(profile, request, of_mapped, error);
}

char *moment_name(const struct moment_row *moment)
{
    struct figure from = as_duration(moment->time_ns);
    struct figure until = as_duration(moment->until_ns);
    if (moment->kind == MOMENT_PEAK && moment->number == 1)
        return g_strdup_printf("the highest peak, at %s", from.text);
    if (moment->kind == MOMENT_PEAK)
        return g_strdup_printf("peak %ld, at %s", moment->number, from.text);
    if (moment->kind == MOMENT_PHASE)
        return g_strdup_printf("the peak of phase %s, at %s", moment->phase, from.text);
    if (moment->kind == MOMENT_EPOCH)
        return g_strdup_printf("the end of epoch %ld, at %s", moment->number, from.text);
    if (moment->kind == MOMENT_END)
        return g_strdup_printf("the end, at %s", until.text);
    return strcmp(from.text, until.text) == 0
               ? g_strdup_printf("the heap at %s", from.text)
               : g_strdup_printf("the heap from %s to %s", from.text, until.text);
}

char *chosen_moment_text(const struct profile *profile)
{
    const struct chosen_moment *chosen = NULL;
    int64_t count = 0;
    int64_t live_bytes = 0;
    int64_t other_bytes = 0;
    FOR_EACH (process, profile->processes) {
        if (!process->sites.chosen.measured)
            continue;
        chosen = &process->sites.chosen;
        count++;
        live_bytes += chosen->moment.live_bytes;
        other_bytes += chosen->moment.other_bytes;
    }
    if (!chosen)
        return g_strdup("This process has no such moment.");
    g_autofree char *name =
        count == 1
            ? moment_name(&chosen->moment)
            : g_strdup_printf("%s, or the nearest, in each of %ld processes", chosen->asked, count);
    GString *text = g_string_new(NULL);
    if (count == 1 && chosen->is_nearest)
        g_string_printf(text, "The nearest moment to %s that was kept is %s: ", chosen->asked,
                        name);
    else
        g_string_printf(text, "The moment is %s: ", name);
    g_string_append_printf(text, "%s live", as_bytes(live_bytes).text);
    if (other_bytes > 0)
        g_string_append_printf(text,
                               ", of which %s is in (" OTHER_NAME "), the sites too small to keep",
                               as_bytes(other_bytes).text);
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}
