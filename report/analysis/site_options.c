#include "report/analysis/site_options.h"

#include "report/suggest.h"

#define SITE_OPTION(member) .field = offsetof(struct site_options, member)

/* NULL follows the metrics of a call site, but for the last, which --at chooses. Here the bytes
 * allocated are just "bytes". */
#define SORT_WORD(name, key, word, ...) \
    METRIC_##name >= METRIC_MOMENT ? NULL : METRIC_##name == METRIC_ALLOCATED ? "bytes" : (word),
static const char *const sort_words[] = {"auto", METRIC_LIST(SORT_WORD, SORT_WORD)};

const struct option_row site_option_rows[] = {
    {"sort", .kind = OPTION_CHOICE, .choices = sort_words, SITE_OPTION(sort), .initial = "auto",
     .help = "What ranks the call sites. Auto is peak, but live in a diff of two snapshots. "
             "Growth names only those that keep rising."},
    {"mapped", .kind = OPTION_FLAG, SITE_OPTION(of_mapped),
     .help = "Only the call sites of memory that the program mapped itself, not the heap's."},
    {"group", CHOICES("function", "stack", "module"), SITE_OPTION(group), .initial = "function",
     .help = "What counts as one call site."},
    {"top", 'n', OPTION_COUNT, SITE_OPTION(top), .value_name = "N", .initial = "10",
     .help = "How many call sites to list; 0 lists all."},
    {"depth", .kind = OPTION_COUNT, SITE_OPTION(depth), .value_name = "N", .least = 1,
     .help =
         "How many frames to show of each. The default is 3 for a function and 16 for a stack."},
    {"phase", .kind = OPTION_TEXT, SITE_OPTION(phase), .value_name = "NAME",
     .help = "Only the call sites of blocks born in this phase."},
    {"process", .kind = OPTION_TEXT, SITE_OPTION(process), .value_name = "WHICH",
     .help = "Only the processes with this pid, program or host, with these words in their title, "
             "or of one MPI rank, as in rank:3."},
    OVERRULING_ROWS(offsetof(struct site_options, overrulings)),
    {0},
};

enum metric site_options_metric(const struct site_options *options, enum metric usual)
{
    return options->sort        ? (enum metric)(options->sort - 1)
           : options->at_moment ? METRIC_MOMENT
                                : usual;
}

static bool refuse(const char *what, const struct suggestion *suggestion, GError **error)
{
    if (suggestion->best)
        return fail(error, "there is no %s '%s'; did you mean '%s'?", what, suggestion->typed,
                    suggestion->best);
    return fail(error, "there is no %s '%s'", what, suggestion->typed);
}

/* A number is a pid. */
static bool is_in_title(const struct process *process, const char *words)
{
    if (!process_has_title(process) || !words[strspn(words, "0123456789")])
        return false;
    for (const char *at = process->title; (at = strstr(at, words)); at++)
        if ((at == process->title || !g_ascii_isalnum(at[-1])) &&
            !g_ascii_isalnum(at[strlen(words)]))
            return true;
    return false;
}

static bool answers_to(const struct process *process, const char *name)
{
    g_autofree char *pid = g_strdup_printf("%ld", process->pid);
    g_autofree char *rank = g_strdup_printf("rank:%ld", process->rank);
    return strcmp(name, pid) == 0 || strcmp(name, rank) == 0 ||
           g_strcmp0(name, process->program) == 0 || g_strcmp0(name, process->host) == 0 ||
           is_in_title(process, name);
}

static bool keep_processes(struct profile *profile, const char *wanted, GError **error)
{
    struct suggestion suggestion = {.typed = wanted};
    size_t kept = 0;
    FOR_EACH (process, profile->processes) {
        if (answers_to(process, wanted))
            profile->processes.rows[kept++] = *process;
        else if (process->program)
            suggestion_consider(&suggestion, process->program);
    }
    profile->processes.count = kept;
    return kept > 0 || refuse("process", &suggestion, error);
}

static bool find_phase(const struct profile *profile, const char *wanted, GError **error)
{
    struct suggestion suggestion = {.typed = wanted};
    FOR_EACH (process, profile->processes) {
        FOR_EACH (phase, process->phases) {
            if (g_strcmp0(wanted, phase->name) == 0)
                return true;
            if (phase->name)
                suggestion_consider(&suggestion, phase->name);
        }
    }
    return refuse("phase", &suggestion, error);
}

static bool find_figures(const struct profile *profile, enum metric metric, GError **error)
{
    if (metric == METRIC_LOST && !ANY(process, profile->processes, process->leaks.measured))
        return fail(error, "--sort=lost needs a run with --leaks");
    if (metric == METRIC_GROWTH &&
        !ANY(process, profile->processes,
             process->sites.moments.count > 0 || process->totals.peak_bytes == 0))
        return fail(error, "this profile is from a release that did not follow growth");
    if (metric == METRIC_PINNED && !ANY(process, profile->processes, process->pinning.measured))
        return fail(error,
                    "this profile has no pinners; a process finds them on the snapshot signal "
                    "(kill -USR1 PID), and as it exits if its heap is 1 MiB below its peak");
    return true;
}

static bool find_mapped(const struct profile *profile, enum metric metric, GError **error)
{
    if (metric >= COST_METRICS && metric != METRIC_MOMENT)
        return fail(error, "mapped memory has no figure for --sort=%s", metric_rows[metric].word);
    return ANY(process, profile->processes, process->mapped.measured) ||
           fail(error, "this profile is from a release that did not count mapped memory");
}

bool profile_select(struct profile *profile, const struct site_options *options, GError **error)
{
    return (!options->process || keep_processes(profile, options->process, error)) &&
           (!options->phase || find_phase(profile, options->phase, error)) &&
           (options->of_mapped ? find_mapped : find_figures)(
               profile, site_options_metric(options, METRIC_LIVE), error);
}
