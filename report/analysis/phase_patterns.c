#include "report/analysis/phase_patterns.h"

#include "report/errors.h"
#include "report/suggest.h"
#include "stats/blame/function_name.h"
#include "stats/settings/phase_source.h"

#include <fnmatch.h>

enum { MOST_NEAR_NAMES = 3, UNMATCHED = -1 };

struct phase_patterns {
    struct repeated_text texts;
    bool matched[MAX_REPEATS];
    GHashTable *answers; /* by module_key */
    GArray *modules;     /* module_rows, in the order asked */
    GStringChunk *paths;
};

struct phase_patterns *phase_patterns_new(const struct repeated_text *texts)
{
    struct phase_patterns *patterns = g_new(struct phase_patterns, 1);
    *patterns = (struct phase_patterns){
        .texts = *texts,
        .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)g_byte_array_unref),
        .modules = g_array_new(FALSE, FALSE, sizeof(struct module_row)),
        .paths = g_string_chunk_new(KIB),
    };
    return patterns;
}

void phase_patterns_free(struct phase_patterns *patterns)
{
    g_hash_table_unref(patterns->answers);
    g_array_unref(patterns->modules);
    g_string_chunk_free(patterns->paths);
    g_free(patterns);
}

struct matching {
    struct phase_patterns *patterns;
    GHashTable *by_function; /* the offset of its phase's name, or UNMATCHED */
    GHashTable *by_name;     /* overloads and clones share one */
    GByteArray *names;
    GArray *ranges;
    struct scratch *scratch;
};

/* A name such as `operator[]` also matches itself. */
static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_NOESCAPE) == 0 || g_str_equal(pattern, name);
}

static int phase_of(struct matching *matching, const char *function)
{
    const char *name = function_short_name(function, matching->scratch);
    const char *bare = strchr(name, '<') ? function_bare_name(function, matching->scratch) : NULL;
    bool is_phase = false;
    for (size_t i = 0; i < matching->patterns->texts.count; i++) {
        const char *pattern = matching->patterns->texts.rows[i];
        if (matches(pattern, name) || (bare && matches(pattern, bare)))
            is_phase = matching->patterns->matched[i] = true;
    }
    if (!is_phase)
        return UNMATCHED;
    void *offset;
    if (!g_hash_table_lookup_extended(matching->by_name, name, NULL, &offset)) {
        offset = GUINT_TO_POINTER(matching->names->len);
        g_byte_array_append(matching->names, (guint8 *)name, (guint)strlen(name) + 1);
        g_hash_table_insert(matching->by_name, (void *)name, offset);
    }
    return GPOINTER_TO_INT(offset);
}

static void add_if_matched(void *context, const char *function, uint64_t start, uint64_t end)
{
    struct matching *matching = context;
    void *known;
    if (!g_hash_table_lookup_extended(matching->by_function, function, NULL, &known)) {
        known = GINT_TO_POINTER(phase_of(matching, function));
        g_hash_table_insert(matching->by_function, (void *)function, known);
    }
    struct phase_range range = {start, end, GPOINTER_TO_UINT(known), 0};
    if (GPOINTER_TO_INT(known) != UNMATCHED)
        g_array_append_val(matching->ranges, range);
}

static int outer_first(const void *a, const void *b)
{
    const struct phase_range *first = a;
    const struct phase_range *second = b;
    int order = descending((int64_t)second->start, (int64_t)first->start);
    return order ? order : descending((int64_t)first->end, (int64_t)second->end);
}

/* The sort is stable, so a copy that fills its caller stays behind it. */
static void nest(GArray *array)
{
    g_array_sort(array, outer_first);
    struct phase_range *ranges = (struct phase_range *)array->data;
    for (guint i = 1; i < array->len; i++) {
        uint32_t link = i;
        while (link && ranges[link - 1].end <= ranges[i].start)
            link = ranges[link - 1].outer;
        ranges[i].outer = link;
    }
}

static GByteArray *make_answer(struct phase_patterns *patterns, struct binary *binary)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    AUTO_RELEASED struct scratch scratch = {0};
    g_autoptr(GByteArray) names = g_byte_array_new();
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct phase_range));
    binary_visit_code(binary, add_if_matched,
                      &(struct matching){patterns, by_function, by_name, names, ranges, &scratch});
    nest(ranges);
    struct phase_answer head = {ranges->len, names->len};
    GByteArray *answer = g_byte_array_new();
    g_byte_array_append(answer, (guint8 *)&head, sizeof head);
    if (ranges->len > 0) {
        g_byte_array_append(answer, (guint8 *)ranges->data,
                            ranges->len * (guint)sizeof(struct phase_range));
        g_byte_array_append(answer, names->data, names->len);
    }
    return answer;
}

const GByteArray *phase_patterns_answer(struct phase_patterns *patterns,
                                        const struct module_row *module, pid_t pid)
{
    g_autofree char *key = module_key(module);
    GByteArray *answer = g_hash_table_lookup(patterns->answers, key);
    if (answer)
        return answer;
    struct binary *binary = binary_open(module, pid);
    answer = make_answer(patterns, binary);
    binary_close(binary);
    g_hash_table_insert(patterns->answers, g_steal_pointer(&key), answer);
    struct module_row kept = *module;
    kept.path = g_string_chunk_insert(patterns->paths, module->path);
    kept.build_id = g_string_chunk_insert(patterns->paths, module->build_id);
    g_array_append_val(patterns->modules, kept);
    return answer;
}

struct near_name {
    int64_t distance;
    const char *name;
};

struct nearness {
    const char *word;  /* the pattern's last, in lower case */
    const char *loose; /* the whole of it, with anything before and after */
    GHashTable *seen;
    GArray *near;
    struct scratch *scratch;
};

static char *last_word(const char *name)
{
    const char *colon = strrchr(name, ':');
    g_auto(GStrv) parts = g_strsplit_set(colon && colon[1] ? colon + 1 : name, "*?", 0);
    g_autofree char *word = g_strjoinv("", parts);
    return g_ascii_strdown(word, -1);
}

/* Nearest is the same word in another scope or case, then a slip, and last a part of a name. */
static void consider(void *context, const char *function, uint64_t start, uint64_t end)
{
    enum { PART_DISTANCE = 4 };
    struct nearness *nearness = context;
    (void)start, (void)end;
    const char *bare = function_bare_name(function, nearness->scratch);
    if (g_hash_table_contains(nearness->seen, bare))
        return;
    const char *name = scratch_text(nearness->scratch, bare, SIZE_MAX); /* it outlasts the binary */
    g_hash_table_add(nearness->seen, (void *)name);
    g_autofree char *word = last_word(name);
    struct suggestion slip = {.typed = nearness->word};
    suggestion_consider(&slip, word);
    struct near_name near = {.distance = g_str_equal(word, nearness->word) ? 0
                                         : slip.best                       ? (int64_t)slip.distance
                                                                           : PART_DISTANCE};
    if (near.distance < PART_DISTANCE ||
        fnmatch(nearness->loose, name, FNM_NOESCAPE | FNM_CASEFOLD) == 0) {
        near.name = name;
        g_array_append_val(nearness->near, near);
    }
}

static char *advice_for(const struct phase_patterns *patterns, const char *pattern)
{
    g_autofree char *word = last_word(pattern);
    g_autofree char *loose = g_strconcat("*", pattern, "*", NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(struct near_name));
    AUTO_RELEASED struct scratch scratch = {0};
    FOR_EACH_ITEM (const struct module_row, module, patterns->modules) {
        struct binary *binary = binary_open(module, 0);
        binary_visit_code(binary, consider, &(struct nearness){word, loose, seen, near, &scratch});
        binary_close(binary);
    }
    if (near->len == 0)
        return g_strdup(
            "a stripped program needs its debug file, and an inlined function needs -g");
    SORT_ITEMS(near, struct near_name, distance, SMALLEST_FIRST);
    guint count = MIN(near->len, MOST_NEAR_NAMES);
    GString *advice = g_string_new("did you mean");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(advice, "%s '%s'",
                               i == 0          ? ""
                               : i + 1 < count ? ","
                                               : " or",
                               g_array_index(near, struct near_name, i).name);
    return g_string_free(g_string_append_c(advice, '?'), FALSE);
}

bool phase_patterns_all_matched(struct phase_patterns *patterns, GError **error)
{
    for (size_t i = 0; i < patterns->texts.count; i++) {
        if (patterns->matched[i])
            continue;
        g_autofree char *advice = advice_for(patterns, patterns->texts.rows[i]);
        return fail(error, "no function matches '%s'; %s", patterns->texts.rows[i], advice);
    }
    return true;
}
