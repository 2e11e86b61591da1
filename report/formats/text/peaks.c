#include "report/formats/text/peaks.h"

#include "report/analysis/moment_sites.h"
#include "report/formats/text/sections.h"

enum { PEAKS_SHOWN = 8, HOLDERS_SHOWN = 3, LEAST_SHARE_DIVISOR = 10 };

struct peak {
    const struct moment_row *moment;
    GPtrArray *functions;
};

static int64_t held_by(const struct site_group *group)
{
    return group->figures.value[METRIC_MOMENT];
}

static int64_t held_at(const struct peak *peak, uint64_t key)
{
    FOR_EACH_POINTER (const struct site_group, group, peak->functions)
        if (group->key == key)
            return held_by(group);
    return 0;
}

/* What a function holds at every peak makes none of them. */
static const struct site_group *cause_of(const struct peak *peak, const struct peak *peaks,
                                         size_t count)
{
    const struct site_group *cause = NULL;
    int64_t best = -1;
    FOR_EACH_POINTER (const struct site_group, group, peak->functions) {
        int64_t least = INT64_MAX;
        int64_t most = 0;
        for (const struct peak *other = peaks; other < peaks + count; other++) {
            least = smaller(least, held_at(other, group->key));
            most = larger(most, held_at(other, group->key));
        }
        int64_t score = held_by(group) - least + smaller(most - least, held_by(group)) / 4;
        score = site_group_frame(group)->location ? score : -1;
        if (score > best || !cause) {
            best = score;
            cause = group;
        }
    }
    return cause;
}

static void write_holder(const struct table *table, const struct moment_row *moment,
                         const struct site_group *group)
{
    g_autofree char *held = group ? g_strconcat(group->figures.estimated[METRIC_MOMENT] ? "~" : "",
                                                as_bytes(held_by(group)).text, NULL)
                                  : g_strdup("");
    TABLE_ROW(table, moment ? as_digits(moment->number).text : "",
              moment ? as_duration(moment->time_ns).text : "",
              moment ? as_bytes(moment->live_bytes).text : "", held,
              group ? site_group_frame(group)->name : "");
}

static bool is_worth_showing(const struct process *process, const struct moment_row *moment)
{
    return moment->kind == MOMENT_PEAK && moment->number <= PEAKS_SHOWN &&
           moment->live_bytes >= process->totals.peak_bytes / LEAST_SHARE_DIVISOR;
}

void peaks_write(struct writer *out, const struct process *process,
                 const struct site_options *options)
{
    if (!ANY(moment, process->sites.moments,
             moment->number > 1 && is_worth_showing(process, moment)))
        return;
    g_autoptr(MomentSites) sites = moment_sites_new(process, options);
    struct peak peaks[PEAKS_SHOWN];
    size_t count = 0;
    int64_t last = 0;
    FOR_EACH (moment, process->sites.moments) {
        if (moment->kind != MOMENT_PEAK)
            continue;
        last = larger(last, moment->number);
        if (is_worth_showing(process, moment) && count < PEAKS_SHOWN)
            peaks[count++] = (struct peak){moment, moment_functions_new(sites, moment)};
    }
    write_section_title(
        out, "Peaks",
        "In order of time, each with its cause first. --at=peak:N shows one in full.");
    struct table table = TABLE_BEGIN(out, FIGURES("Peak", 4), FIGURES("At", 8), FIGURES("Heap", 8),
                                     FIGURES("Held", 9), NAMES("By", 43));
    for (const struct peak *peak = peaks; peak < peaks + count; peak++) {
        const struct site_group *cause = cause_of(peak, peaks, count);
        write_holder(&table, peak->moment, cause);
        int shown = 1;
        FOR_EACH_POINTER (const struct site_group, group, peak->functions)
            if (group != cause &&
                held_by(group) >= peak->moment->live_bytes / LEAST_SHARE_DIVISOR &&
                shown++ < HOLDERS_SHOWN)
                write_holder(&table, NULL, group);
    }
    if (last > (int64_t)count)
        write_remark(out, "Lower ones are kept down to peak:%ld.", last);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_unref(peaks[i].functions);
}
