#include "tests/support/test.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum condition {
    ALWAYS,
    NEAR_PEAK, /* to within the error that is stated for the peak */
    AT_REST,   /* if no heap call can have been under way while the figures were read */
    IF_ANY,    /* unless the sum on the left is of no rows */
    IF_READ,   /* unless max RSS is 0, for not read */
};

/* A term is a path in the process, or TABLE*PATH for a sum over rows. After "TABLE:" the identity
 * is about each row, and a path that starts with / is in the process. COUNT and PART stand for each
 * of the keys below. An identity does not apply if it names a section that was not measured. */
static const struct identity {
    const char *text;
    enum condition condition;
} identities[] = {
    /* Calls and blocks */
    {"totals.live_blocks + totals.frees = totals.inherited_blocks + totals.allocations", ALWAYS},
    {"totals.live_bytes <= totals.inherited_bytes + totals.allocated_bytes", ALWAYS},
    {"0 <= totals.live_blocks", ALWAYS},
    {"0 <= totals.live_bytes", ALWAYS},
    {"small.COUNT + large.COUNT = totals.COUNT", ALWAYS},
    {"sizes*allocations = totals.allocations", AT_REST},

    /* Tables */
    {"arenas*COUNT = totals.COUNT", ALWAYS},
    {"phases*COUNT = totals.COUNT", ALWAYS},
    {"phase_arenas*COUNT = totals.COUNT", ALWAYS},
    {"sites*COUNT = totals.COUNT", ALWAYS},
    {"phase_tags*COUNT = totals.COUNT", IF_ANY},
    {"tags*COUNT <= totals.COUNT", ALWAYS},
    {"arenas*at_peak_bytes = totals.peak_bytes", NEAR_PEAK},
    {"phases*at_peak_bytes = arenas*at_peak_bytes", ALWAYS},
    {"phase_arenas*at_peak_bytes = arenas*at_peak_bytes", ALWAYS},
    {"sites*at_peak_bytes = arenas*at_peak_bytes", ALWAYS},
    {"phase_tags*at_peak_bytes = arenas*at_peak_bytes", IF_ANY},
    {"tags*at_peak_bytes <= arenas*at_peak_bytes", ALWAYS},
    {"arenas*frees = totals.frees", ALWAYS},
    {"arenas*failed = totals.failed", ALWAYS},
    {"arenas*escaped_blocks = traffic*blocks", ALWAYS},
    {"arenas*small.COUNT = small.COUNT", ALWAYS},
    {"arenas: small.COUNT + large.COUNT = COUNT", ALWAYS},
    {"arenas: escaped_blocks <= frees", AT_REST},
    {"sites: temporaries <= allocations", ALWAYS},
    {"sites: short_lived_bytes <= allocated_bytes", ALWAYS},
    {"sites: 0 <= live_bytes", ALWAYS},
    {"sites: live_bytes <= allocated_bytes + /totals.inherited_bytes", ALWAYS},
    {"sites: at_peak_bytes <= allocated_bytes + /totals.inherited_bytes", ALWAYS},

    /* Peaks */
    {"totals.live_bytes <= totals.peak_bytes", NEAR_PEAK},
    {"totals.inherited_bytes <= totals.peak_bytes", ALWAYS},
    {"totals.peak_bytes <= totals.inherited_bytes + totals.allocated_bytes", NEAR_PEAK},
    {"totals.peak_time_ns <= duration_ns", ALWAYS},
    {"small.live_bytes <= small.peak_bytes", ALWAYS},
    {"large.live_bytes <= large.peak_bytes", ALWAYS},
    {"small.peak_bytes <= totals.peak_bytes", NEAR_PEAK},
    {"large.peak_bytes <= totals.peak_bytes", NEAR_PEAK},
    {"totals.peak_bytes <= small.peak_bytes + large.peak_bytes", NEAR_PEAK},
    {"arenas: small.live_bytes <= small.peak_bytes", ALWAYS},
    {"arenas: large.live_bytes <= large.peak_bytes", ALWAYS},
    {"arenas: at_peak_bytes <= small.peak_bytes + large.peak_bytes", ALWAYS},
    {"arenas: small.peak_bytes <= /small.peak_bytes", ALWAYS},
    {"arenas: large.peak_bytes <= /large.peak_bytes", ALWAYS},
    {"phases: rise_bytes <= peak_bytes", ALWAYS},
    {"phases: peak_bytes <= /totals.peak_bytes", NEAR_PEAK},
    {"tasks: peak_bytes <= allocated_bytes", ALWAYS},

    /* History */
    {"timeline: live_bytes <= peak_bytes", ALWAYS},
    {"timeline: peak_bytes <= /totals.peak_bytes", NEAR_PEAK},
    {"timeline: time_ns <= /duration_ns", ALWAYS},
    {"spans: start_ns <= end_ns", ALWAYS},
    {"spans: start_bytes <= peak_bytes", ALWAYS},
    {"spans: end_bytes <= peak_bytes", ALWAYS},
    {"spans: peak_bytes <= /totals.peak_bytes", NEAR_PEAK},
    {"epochs: before_bytes + allocated_bytes = after_bytes + freed_bytes", ALWAYS},
    {"epochs: after_bytes <= peak_bytes", NEAR_PEAK},
    {"epochs: before_bytes <= peak_bytes", NEAR_PEAK},
    {"epochs: peak_bytes <= /totals.peak_bytes", NEAR_PEAK},
    {"epochs*allocations = totals.allocations", AT_REST},
    {"epochs*allocated_bytes = totals.allocated_bytes", AT_REST},
    {"epochs*frees = totals.frees", AT_REST},
    {"epochs*kept_bytes <= totals.live_bytes", ALWAYS},
    {"totals.live_bytes <= epochs*kept_bytes + totals.inherited_bytes", ALWAYS},
    {"pauses: median_ns <= p99_ns", ALWAYS},
    {"pauses: p99_ns <= worst_ns", ALWAYS},
    {"pauses: histogram*samples = samples", ALWAYS},

    /* Leaks */
    {"leaks.lost_bytes + leaks.reachable_bytes = totals.live_bytes", AT_REST},
    {"leaks.lost_blocks + leaks.reachable_blocks = totals.live_blocks", AT_REST},
    {"leaks.indirect_bytes <= leaks.lost_bytes", ALWAYS},
    {"leaks.suppressed_bytes <= leaks.lost_bytes", ALWAYS},
    {"leaks.suppressed_bytes + leaks.unsuppressed_bytes = leaks.lost_bytes", ALWAYS},
    {"sites*lost_bytes + leaks.suppressed_bytes = leaks.lost_bytes", ALWAYS},

    /* Mapped memory */
    {"mapped.live_bytes <= mapped.peak_bytes", ALWAYS},
    {"mapped.inherited_bytes <= mapped.peak_bytes", ALWAYS},
    {"mapped.resident_bytes <= mapped.live_bytes", ALWAYS},
    {"mapped.peak_time_ns <= duration_ns", ALWAYS},
    {"mapped_sites*live_bytes = mapped.live_bytes", ALWAYS},
    {"mapped_sites*at_peak_bytes = mapped.peak_bytes", AT_REST},
    {"timeline: mapped_bytes <= mapped_peak_bytes", ALWAYS},
    {"timeline: mapped_peak_bytes <= /mapped.peak_bytes", ALWAYS},

    /* Resident memory */
    {"memory.rss_bytes <= memory.max_rss_bytes", ALWAYS},
    {"own_rss.peak_bytes <= memory.max_rss_bytes", IF_READ},
    {"timeline: rss_bytes <= /memory.max_rss_bytes", ALWAYS},
    {"residency.rss_bytes <= memory.max_rss_bytes", ALWAYS},
    {"residency.live_bytes + residency.rounding_bytes + residency.allocator_free_bytes + "
     "residency.allocator_metadata_bytes + residency.heaptally_bytes + residency.stack_bytes + "
     "residency.file_bytes + residency.other_anonymous_bytes + residency.unsplit_bytes = "
     "residency.rss_bytes + residency.untouched_bytes",
     ALWAYS},
    {"residency: 0 <= PART", ALWAYS},
    {"residency.untouched_bytes <= residency.live_bytes + residency.rounding_bytes", ALWAYS},
    {"residency.live_bytes = totals.live_bytes", AT_REST},
    {"residency_detail.regions*bytes <= residency.file_bytes + residency.other_anonymous_bytes + "
     "residency.unsplit_bytes",
     ALWAYS},
    {"mapped.resident_bytes <= residency.other_anonymous_bytes + residency.unsplit_bytes", ALWAYS},
    {"pinning.pinned_bytes <= residency.allocator_free_bytes + residency.unsplit_bytes", ALWAYS},
    {"sites*pinned_bytes <= pinning.pinned_bytes", ALWAYS},
    {"sites*pinned_bytes = pinning.pinned_bytes", AT_REST},
};

static const char *const counts[] = {"allocations", "allocated_bytes", "live_blocks", "live_bytes",
                                     NULL};
static const char *const parts[] = {"live_bytes",
                                    "rounding_bytes",
                                    "untouched_bytes",
                                    "allocator_free_bytes",
                                    "allocator_metadata_bytes",
                                    "heaptally_bytes",
                                    "stack_bytes",
                                    "file_bytes",
                                    "other_anonymous_bytes",
                                    "unsplit_bytes",
                                    NULL};

static bool lacks_section(json_t *process, const char *term)
{
    term += *term == '/';
    g_autofree char *section = g_strndup(term, strcspn(term, ".*:"));
    if (g_str_has_suffix(section, "sites"))
        return strcmp(string_at(process, "stacks"), "none") == 0;
    return g_strv_contains(
               ARGS("leaks", "mapped", "own_rss", "residency", "residency_detail", "pinning"),
               section) &&
           !json_object_get(process, section);
}

static int64_t value_of(json_t *process, json_t *row, const char *term)
{
    const char *star = strchr(term, '*');
    g_autofree char *table = star ? g_strndup(term, (size_t)(star - term)) : NULL;
    if (star)
        return sum_of(value_at(row, table), star + 1);
    if (g_ascii_isdigit(*term))
        return atoll(term);
    return *term == '/' ? int_at(process, term + 1) : int_at(row, term);
}

static bool holds_for(json_t *process, json_t *row, char **words, int64_t slack, int64_t sides[2])
{
    const char *relation = NULL;
    sides[0] = sides[1] = 0;
    for (; *words; words++) {
        if (strchr(*words, '='))
            relation = *words;
        else if (**words != '+')
            sides[relation != NULL] += value_of(process, row, *words);
    }
    return sides[0] <= sides[1] + slack &&
           (g_strcmp0(relation, "<=") == 0 || sides[1] <= sides[0] + slack);
}

/* A child's parent may have had a thread half way through a call. */
static bool is_at_rest(json_t *process)
{
    return !json_is_true(value_at(process, "forked")) &&
           g_strv_contains(ARGS("exited", "replaced"), string_at(process, "state")) &&
           sum_of(value_at(process, "arenas"), "threads") <= 1 &&
           json_array_size(value_at(process, "warnings")) == 0;
}

static bool applies(json_t *process, char **words, enum condition condition)
{
    for (char **word = words; *word; word++)
        if (lacks_section(process, *word))
            return false;
    if (condition == IF_READ)
        return int_at(process, "memory.max_rss_bytes") > 0;
    g_autofree char *table = g_strndup(*words, strcspn(*words, "*"));
    return condition == IF_ANY ? json_array_size(value_at(process, table)) > 0
                               : condition != AT_REST || is_at_rest(process);
}

static void try_identity(json_t *process, const char *text, enum condition condition,
                         GString *broken)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    if (!applies(process, words, condition))
        return;
    bool of_rows = g_str_has_suffix(*words, ":");
    json_t *rows =
        of_rows ? value_at(process, g_strchomp(g_strdelimit(*words, ":", ' '))) : process;
    int64_t slack = condition == NEAR_PEAK ? int_at(process, "totals.peak_error_bytes") : 0;
    for (size_t i = 0; i < (json_is_array(rows) ? json_array_size(rows) : 1); i++) {
        int64_t sides[2];
        json_t *row = json_is_array(rows) ? json_array_get(rows, i) : rows;
        if (!holds_for(process, row, words + of_rows, slack, sides)) {
            g_string_append_printf(
                broken, "not %s: %" PRId64 " and %" PRId64 ", give or take %" PRId64 " (row %zu)\n",
                text, sides[0], sides[1], slack, i);
            return;
        }
    }
}

const char *broken_identities(json_t *process)
{
    GString *broken = g_string_new(NULL);
    /* A stand-in for several profiles has only their totals. */
    for (size_t i = 0; i < COUNT_OF(identities) && !json_object_get(process, "merged"); i++) {
        const char *text = identities[i].text;
        const char *const *once = ARGS("");
        const char *const *keys = strstr(text, "COUNT")  ? counts
                                  : strstr(text, "PART") ? parts
                                                         : once;
        for (; *keys; keys++) {
            g_autoptr(GString) spelled = g_string_new(text);
            g_string_replace(spelled, "COUNT", *keys, 0);
            g_string_replace(spelled, "PART", *keys, 0);
            try_identity(process, spelled->str, identities[i].condition, broken);
        }
    }
    return keep(g_string_free(broken, FALSE));
}

void assert_tables_add_up(json_t *process)
{
    const char *broken = broken_identities(process);
    if (*broken)
        ck_abort_msg("the figures of %s (%s) contradict each other:\n%s",
                     string_at(process, "program"), string_at(process, "state"), broken);
}

static struct {
    int64_t start_unix_ns; /* of the test */
    char *folder;
    GHashTable *held; /* the processes that have been, by their start and their duration */
} test;

void identities_begin(void)
{
    test.start_unix_ns = g_get_real_time() * 1000;
    test.folder = g_get_current_dir();
    test.held = g_hash_table_new(NULL, NULL);
}

void identities_hold_profile(json_t *document)
{
    if (!test.held ||
        g_strcmp0(json_string_value(json_object_get(document, "format")), "heaptally-profile") != 0)
        return;
    json_t *processes = json_object_get(document, "processes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        int64_t start_ns = json_integer_value(json_object_get(process, "start_unix_ns"));
        int64_t duration_ns = json_integer_value(json_object_get(process, "duration_ns"));
        if (start_ns >= test.start_unix_ns && start_ns <= g_get_real_time() * 1000 &&
            g_hash_table_add(test.held, GSIZE_TO_POINTER(start_ns + duration_ns)))
            assert_tables_add_up(process);
    }
}

/* Only files with the names that heaptally gives: a test makes its edited copies under others. */
static int hold_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)kind;
    if (!S_ISREG(status->st_mode) || !g_str_has_suffix(path, ".json") ||
        !g_regex_match_simple("\\.\\d+(\\.snapshot-\\d+)?\\.json$", path + place->base, G_REGEX_RAW,
                              0))
        return 0;
    json_auto_t *document = json_load_file(path, 0, NULL);
    identities_hold_profile(document);
    return 0;
}

void identities_end(void)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(test.folder, hold_file, OPEN_FOLDERS, FTW_PHYS);
}
