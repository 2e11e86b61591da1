#include "stats/blame/suppress.h"

#include "stats/blame/function_name.h"
#include "stats/blame/suppression.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

/* A suppression, or NULL, once it has been looked for. */
struct match {
    bool is_known;
    struct suppression_row *row;
};

struct stack_state {
    struct match match;
    unsigned entry_points; /* a bit for each that its lost blocks came by; none means malloc */
    struct amount held;    /* of its lost blocks, by suppressed ones */
};

struct judge {
    const struct call_sites *sites;
    struct leaks *leaks;
    struct match *locations;
    struct stack_state *stacks; /* by node + 1 */
    struct suppression_row **chains;
    struct scratch *scratch;
};

static bool is_listed(const struct leaks *leaks, const char *pattern)
{
    FOR_EACH (row, leaks->suppressions)
        if (strcmp(row->pattern, pattern) == 0)
            return true;
    return false;
}

static bool was_unloaded(const struct leaks *leaks, const char *module)
{
    FOR_EACH (path, leaks->unloaded_modules)
        if (strcmp(*path, module) == 0)
            return true;
    return false;
}

bool suppressions_add(struct leaks *leaks, const char *const *patterns, size_t count,
                      struct scratch *scratch)
{
    struct leaks known = {.suppressions = leaks->suppressions};
    struct suppression_row *rows =
        scratch_take(scratch, known.suppressions.count + count, sizeof *rows);
    if (!rows)
        return false;
    for (size_t i = 0; i < known.suppressions.count; i++)
        rows[i] = known.suppressions.rows[i];
    leaks->suppressions.rows = rows;
    for (size_t i = 0; i < count; i++)
        if (!is_listed(&known, patterns[i]))
            rows[leaks->suppressions.count++].pattern = patterns[i];
    return true;
}

static struct suppression_row *match_text(const struct judge *judge, const char *text)
{
    FOR_EACH (row, judge->leaks->suppressions)
        if (suppression_matches(row->pattern, text))
            return row;
    return NULL;
}

static struct suppression_row *either(struct suppression_row *first, struct suppression_row *second)
{
    return first ? first : second;
}

/* People copy a name from LeakSanitizer's report, or from ours. */
static struct suppression_row *match_function(const struct judge *judge, const char *function)
{
    if (!function || !*function)
        return NULL;
    return either(match_text(judge, function),
                  either(match_text(judge, function_short_name(function, judge->scratch)),
                         match_text(judge, function_bare_name(function, judge->scratch))));
}

static const char *module_of(const struct judge *judge, const struct location_row *location)
{
    return location->module == NO_MODULE ? "" : judge->sites->modules.rows[location->module].path;
}

static struct suppression_row *match_location(const struct judge *judge, int32_t index)
{
    const struct location_row *location = &judge->sites->locations.rows[index];
    struct match *match = &judge->locations[index];
    if (match->is_known)
        return match->row;
    const char *module = module_of(judge, location);
    *match = (struct match){true, match_text(judge, module)};
    if (!*module || was_unloaded(judge->leaks, module))
        match->row = either(match->row, match_text(judge, "<unknown module>"));
    FOR_EACH (line, location->lines)
        match->row = either(match->row, either(match_function(judge, line->function),
                                               match_text(judge, line->file)));
    return match->row;
}

/* The function that a stack's innermost frame is in, if that is in the given library. */
static const char *function_in(const struct judge *judge, int64_t node, const char *library)
{
    if (node == NO_NODE)
        return "";
    const struct location_row *location =
        &judge->sites->locations.rows[judge->sites->nodes.rows[node].location];
    if (!location->lines.count || !starts_with(base_name(module_of(judge, location)), library))
        return "";
    const char *function = location->lines.rows[location->lines.count - 1].function;
    return function ? function : "";
}

static const char *runtimes_new_at(const struct judge *judge, int64_t node)
{
    const char *function = function_in(judge, node, "libstdc++");
    function = *function ? function : function_in(judge, node, "libc++");
    return starts_with(function, "operator new") ? function : NULL;
}

/* LeakSanitizer's stacks begin with its own version of the function, under either name. */
static struct suppression_row *match_intercepted(const struct judge *judge, const char *function)
{
    char name[NAME_BYTES];
    struct writer out = writer_to_text(name, sizeof name);
    write_format(&out, "__interceptor_%s", function);
    return either(match_text(judge, function), match_text(judge, name));
}

static struct suppression_row *match_entry_points(const struct judge *judge, int64_t node)
{
    unsigned entry_points = judge->stacks[node + 1].entry_points;
    struct suppression_row *row = NULL;
    for (enum entry_point entry = ENTRY_MALLOC; entry < ENTRY_POINTS; entry++)
        if (entry_points ? entry_points >> entry & 1 : entry == ENTRY_MALLOC)
            row = either(row, match_intercepted(judge, entry_point_names[entry]));
    if (strstr(function_in(judge, node, "libc."), "strdup"))
        row = either(row, match_intercepted(judge, "strdup"));
    return row;
}

static struct suppression_row *match_frames(const struct judge *judge, int64_t node)
{
    const struct node_row *nodes = judge->sites->nodes.rows;
    struct suppression_row *row =
        runtimes_new_at(judge, node) ? NULL : match_entry_points(judge, node);
    /* LeakSanitizer replaces operator new, so neither malloc nor the C++ library is on its stack.
     * That of arrays leaves no frame of its own. */
    for (const char *function; (function = runtimes_new_at(judge, node)); node = nodes[node].caller)
        row = either(row, either(match_function(judge, function),
                                 match_function(judge, "operator new[](unsigned long)")));
    for (; !row && node != NO_NODE; node = nodes[node].caller)
        row = match_location(judge, nodes[node].location);
    return row;
}

static bool has_node(const struct judge *judge, int64_t node)
{
    return node < (int64_t)judge->sites->nodes.count;
}

static struct suppression_row *match_stack(const struct judge *judge, int64_t node)
{
    if (node == NO_NODE || !has_node(judge, node))
        return NULL;
    struct match *match = &judge->stacks[node + 1].match;
    if (!match->is_known)
        *match = (struct match){true, match_frames(judge, node)};
    return match->row;
}

/* `known` chains have been judged. */
static struct suppression_row *match_chain(const struct judge *judge, int64_t chain, size_t known)
{
    return chain != NO_CHAIN && (size_t)chain < known ? judge->chains[chain] : NULL;
}

static void count_use(struct suppression_row *suppression, struct amount amount)
{
    suppression->blocks += amount.blocks;
    suppression->bytes += amount.bytes;
}

/* The rows that it uses are dropped. */
static void judge_held_blocks(const struct judge *judge, held_list *list)
{
    size_t kept = 0;
    FOR_EACH (row, *list) {
        if (!has_node(judge, larger(row->node, row->lost_node)) || match_stack(judge, row->node))
            continue;
        struct suppression_row *holder =
            either(match_chain(judge, row->chain, judge->leaks->chains.count),
                   match_stack(judge, row->lost_node));
        if (!holder) {
            list->rows[kept++] = *row;
            continue;
        }
        count_use(holder, (struct amount){row->blocks, row->bytes});
        judge->stacks[row->node + 1].held.blocks += row->blocks;
        judge->stacks[row->node + 1].held.bytes += row->bytes;
    }
    list->count = kept;
}

struct amount suppress_in_row(struct leaks *leaks, struct site_row *row, struct amount most)
{
    struct amount moved = {smaller(row->lost_blocks, most.blocks),
                           smaller(row->lost_bytes, most.bytes)};
    row->lost_blocks -= moved.blocks;
    row->lost_bytes -= moved.bytes;
    leaks->suppressed_blocks += moved.blocks;
    leaks->suppressed_bytes += moved.bytes;
    leaks_count_unsuppressed(leaks);
    return moved;
}

static void judge_row(const struct judge *judge, struct site_row *row)
{
    struct suppression_row *suppression = match_stack(judge, row->node);
    struct amount *held = &judge->stacks[row->node + 1].held;
    if (suppression) {
        count_use(suppression,
                  suppress_in_row(judge->leaks, row, (struct amount){INT64_MAX, INT64_MAX}));
    } else {
        struct amount moved = suppress_in_row(judge->leaks, row, *held);
        *held = (struct amount){held->blocks - moved.blocks, held->bytes - moved.bytes};
    }
}

void suppress_losses(struct process *process)
{
    struct leaks *leaks = &process->leaks;
    leaks_count_unsuppressed(leaks);
    if (leaks->suppressions.count == 0)
        return;
    AUTO_RELEASED struct scratch scratch = {0};
    const struct call_sites *sites = &process->sites;
    struct judge judge = {
        .sites = sites,
        .leaks = leaks,
        .locations = scratch_take(&scratch, sites->locations.count, sizeof *judge.locations),
        .stacks = scratch_take(&scratch, sites->nodes.count + 1, sizeof *judge.stacks),
        .chains = scratch_take(&scratch, leaks->chains.count, sizeof(struct suppression_row *)),
        .scratch = &scratch};
    if (scratch.exhausted)
        return;
    FOR_EACH (row, leaks->entry_points)
        if (has_node(&judge, row->node))
            judge.stacks[row->node + 1].entry_points |= 1U << row->function;
    for (size_t i = 0; i < leaks->chains.count; i++)
        judge.chains[i] = either(match_stack(&judge, leaks->chains.rows[i].node),
                                 match_chain(&judge, leaks->chains.rows[i].rest, i));
    judge_held_blocks(&judge, &leaks->indirect);
    judge_held_blocks(&judge, &leaks->cycles);
    FOR_EACH (row, sites->rows)
        if (row->lost_blocks > 0 || row->lost_bytes > 0)
            judge_row(&judge, row);
}
