#include "stats/text/cost_table.h"

#include "stats/sort.h"
#include "stats/text/paragraph.h"
#include "stats/text/phrases.h"
#include "stats/text/table.h"
#include "stats/text/units.h"

#include <string.h>

enum { NARROW_NAME_COLUMNS = 20, WIDE_NAME_COLUMNS = 39 };

struct entry {
    const char *name;
    struct cost cost;
    struct figure last_cell;
    int64_t weight; /* its claim to a row of its own */
    int64_t place;
};

struct entries {
    const char *title;
    const char *last_title;
    bool has_functions;
    LIST(struct entry) list;
};

static void add_entry(struct entries *entries, const char *name, const struct cost *cost,
                      struct figure last_cell, int64_t rise_bytes)
{
    if (!cost->allocations && !cost->live_blocks && !cost->at_peak_bytes)
        return;
    size_t place = entries->list.count++;
    int64_t weight = larger(larger(cost->at_peak_bytes, cost->live_bytes), rise_bytes);
    entries->list.rows[place] = (struct entry){name, *cost, last_cell, weight, (int64_t)place};
}

static int by_place(const void *a, const void *b)
{
    return descending(((const struct entry *)b)->place, ((const struct entry *)a)->place);
}

static int by_weight(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = descending(a->weight, b->weight);
    order = order ? order : descending(a->cost.allocated_bytes, b->cost.allocated_bytes);
    return order ? order : by_place(a, b);
}

/* Keeps the heaviest rows in their order, and makes the last row of the rest. */
static void fold(struct entries *entries, size_t most_rows, struct figure *name)
{
    size_t kept = most_rows - 1;
    LIST_SORT(entries->list, by_weight);
    sort_rows(entries->list.rows, kept, sizeof(struct entry), by_place);
    struct writer text = writer_to_text(name->text, sizeof name->text);
    write_format(&text, "(%s more)", as_count((int64_t)(entries->list.count - kept)).text);
    struct entry rest = {.name = name->text};
    for (size_t i = kept; i < entries->list.count; i++)
        cost_add(&rest.cost, &entries->list.rows[i].cost);
    entries->list.rows[kept] = rest;
    entries->list.count = most_rows;
}

/* Those of functions tend to differ only at their ends, so they are not cut. */
static bool is_long_function(const char *name)
{
    return text_columns(name) > NARROW_NAME_COLUMNS && (strstr(name, "::") || strchr(name, '_'));
}

static bool has_long_function(const struct entries *entries)
{
    FOR_EACH (entry, entries->list)
        if (is_long_function(entry->name))
            return true;
    return false;
}

/* The names get the room of two columns. */
static void write_with_wide_names(struct writer *out, const struct process *process,
                                  const struct entries *entries)
{
    struct table table = TABLE_BEGIN(out, NAMES(entries->title, WIDE_NAME_COLUMNS),
                                     FIGURES("At peak", 8), FIGURES(moment_title(process), 8),
                                     FIGURES("Allocated", 9), FIGURES(entries->last_title, 8));
    FOR_EACH (entry, entries->list)
        TABLE_ROW(&table, entry->name, as_bytes(entry->cost.at_peak_bytes).text,
                  as_bytes(entry->cost.live_bytes).text, as_bytes(entry->cost.allocated_bytes).text,
                  entry->last_cell.text);
}

static void write_entries(struct writer *out, const struct process *process,
                          struct entries *entries, size_t most_rows)
{
    struct figure rest_name;
    if (entries->list.count == 0)
        return;
    if (entries->list.count > most_rows)
        fold(entries, most_rows, &rest_name);
    if (entries->has_functions && most_rows != SIZE_MAX && has_long_function(entries)) {
        write_with_wide_names(out, process, entries);
        return;
    }
    struct table table =
        TABLE_BEGIN(out, NAMES(entries->title, NARROW_NAME_COLUMNS), FIGURES("At peak", 8),
                    FIGURES("", 4), FIGURES(moment_title(process), 8), FIGURES("Allocations", 11),
                    FIGURES("Allocated", 9), FIGURES(entries->last_title, 8));
    /* With several threads, the rows may add up to more than the peak, within its error. */
    int64_t whole = 0;
    FOR_EACH (entry, entries->list)
        whole += entry->cost.at_peak_bytes;
    whole = larger(whole, process->totals.peak_bytes);
    FOR_EACH (entry, entries->list) {
        const struct cost *cost = &entry->cost;
        bool stands_alone = entries->has_functions && is_long_function(entry->name);
        if (stands_alone) {
            write_clipped(out, entry->name, SCREEN_COLUMNS);
            write_text(out, "\n");
        }
        TABLE_ROW(&table, stands_alone ? "" : entry->name, as_bytes(cost->at_peak_bytes).text,
                  as_share(cost->at_peak_bytes, whole).text, as_bytes(cost->live_bytes).text,
                  as_short_count(cost->allocations).text, as_bytes(cost->allocated_bytes).text,
                  entry->last_cell.text);
    }
}

void write_phase_table(struct writer *out, const struct process *process, size_t most_rows,
                       struct scratch *scratch)
{
    struct entries entries = {.title = "Phase", .last_title = "Highest", .has_functions = true};
    if (!LIST_RESERVE(entries.list, scratch, process->phases.count))
        return;
    FOR_EACH (phase, process->phases)
        add_entry(&entries, phase->name, &phase->cost,
                  phase->entries ? as_bytes(phase->peak_bytes) : (struct figure){""},
                  phase->rise_bytes);
    write_entries(out, process, &entries, most_rows);
}

void write_arena_table(struct writer *out, const struct process *process, size_t most_rows,
                       struct scratch *scratch)
{
    struct entries entries = {.title = "Arena", .last_title = "Threads"};
    if (!LIST_RESERVE(entries.list, scratch, process->arenas.count))
        return;
    FOR_EACH (arena, process->arenas)
        add_entry(&entries, arena->name, &arena->cost,
                  arena->threads ? as_count(arena->threads) : (struct figure){""}, 0);
    write_entries(out, process, &entries, most_rows);
}

void write_tag_table(struct writer *out, const struct process *process, size_t most_rows,
                     struct scratch *scratch)
{
    struct entries entries = {.title = "Tag", .last_title = ""};
    if (!LIST_RESERVE(entries.list, scratch, process->tags.count))
        return;
    FOR_EACH (tag, process->tags)
        add_entry(&entries, tag->name, &tag->cost, (struct figure){""}, 0);
    write_entries(out, process, &entries, most_rows);
}
