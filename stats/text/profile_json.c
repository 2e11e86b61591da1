#include "stats/text/profile_json.h"

#include "stats/sort.h"
#include "stats/text/json_fields.h"
#include "stats/text/sites_schema.h"
#include "stats/text/units.h"

enum { LINE_BYTES = 1024, LONGEST_NUMBER_BYTES = 21 };
enum { MANY_SITES = 32, KEPT_BYTES_PER_FRAME = 64 };

/* One stack, over all phases. */
struct listed_site {
    const struct site_row *row;
    struct site_row *sum; /* the same, once it has a second phase; else NULL */
    int64_t weight;       /* its largest share of any cost, in billionths */
};

struct listing {
    LIST(struct listed_site) sites;
    struct site_row rest;
    bool has_rest;
};

struct text_span {
    uint32_t start;
    uint32_t bytes;
};

/* The listed stacks have few locations, many times over. Each is spelled once, while there is room.
 */
struct frame_texts {
    struct writer all;
    struct text_span *spans; /* by location; or NULL */
};

/* Errors add as the sides of a right triangle do. The root is taken Heron's way. */
static int64_t combined_error(int64_t a, int64_t b)
{
    if (a == 0 || b == 0)
        return a + b;
    wide square = (wide)a * a + (wide)b * b;
    int64_t root = a + b;
    for (int i = 0; i < 4; i++)
        root = (root + (int64_t)(square / root)) / 2;
    return root;
}

static void add_row(struct site_row *sum, const struct site_row *part)
{
    cost_add(&sum->cost, &part->cost);
    sum->temporaries += part->temporaries;
    sum->short_lived_bytes += part->short_lived_bytes;
    sum->lost_blocks += part->lost_blocks;
    sum->lost_bytes += part->lost_bytes;
    sum->pinned_bytes += part->pinned_bytes;
    sum->growth_bytes += part->growth_bytes;
    sum->growth_bytes_per_hour += part->growth_bytes_per_hour;
    sum->at_moment_bytes += part->at_moment_bytes;
    sum->at_moment_bytes_error =
        combined_error(sum->at_moment_bytes_error, part->at_moment_bytes_error);
    sum->resident_bytes += part->resident_bytes;
    if (part->exact_frames && (!sum->exact_frames || part->exact_frames < sum->exact_frames))
        sum->exact_frames = part->exact_frames;
    sum->allocations_error = combined_error(sum->allocations_error, part->allocations_error);
    sum->allocated_bytes_error =
        combined_error(sum->allocated_bytes_error, part->allocated_bytes_error);
    sum->live_bytes_error = combined_error(sum->live_bytes_error, part->live_bytes_error);
    sum->at_peak_bytes_error = combined_error(sum->at_peak_bytes_error, part->at_peak_bytes_error);
}

static int64_t billionths(int64_t part, int64_t whole)
{
    enum { BILLION = 1000000000 };
    if (part <= 0)
        return 0;
    whole = larger(whole, part);
    return part < INT64_MAX / BILLION ? part * BILLION / whole
                                      : (int64_t)((wide)part * BILLION / whole);
}

static int64_t weight_of(const struct site_row *row, const struct site_row *total)
{
    int64_t weight = billionths(row->cost.allocations, total->cost.allocations);
    weight = larger(weight, billionths(row->cost.allocated_bytes, total->cost.allocated_bytes));
    weight = larger(weight, billionths(row->cost.live_bytes, total->cost.live_bytes));
    weight = larger(weight, billionths(row->cost.at_peak_bytes, total->cost.at_peak_bytes));
    weight = larger(weight, billionths(row->pinned_bytes, total->pinned_bytes));
    weight = larger(weight, billionths(row->growth_bytes, total->growth_bytes));
    weight = larger(weight, billionths(row->at_moment_bytes, total->at_moment_bytes));
    return larger(weight, billionths(row->lost_bytes, total->lost_bytes));
}

static int heaviest_first(const void *a, const void *b)
{
    const struct listed_site *first = a;
    const struct listed_site *second = b;
    int order = descending(first->weight, second->weight);
    return order ? order : descending(second->row->node, first->row->node);
}

static bool add_phase(struct listed_site *site, const struct site_row *row, struct scratch *scratch)
{
    if (!site->row) {
        site->row = row;
        return true;
    }
    if (!site->sum) {
        if (!(site->sum = scratch_take(scratch, 1, sizeof *site->sum)))
            return false;
        *site->sum = *site->row;
        site->row = site->sum;
    }
    add_row(site->sum, row);
    return true;
}

/* Merges phases. Of very many sites, those too light to be listed go straight to the rest. */
static struct listing list_sites(const struct call_sites *sites, struct scratch *scratch)
{
    struct site_row total = {0};
    FOR_EACH (row, sites->rows)
        add_row(&total, row);
    struct listing listing = {0};
    /* By node + 1: where in the listing it is, from 1. */
    uint32_t *places = scratch_take(scratch, sites->nodes.count + 1, sizeof *places);
    if (!places || !LIST_RESERVE(listing.sites, scratch, sites->rows.count))
        return (struct listing){.rest = total, .has_rest = true};

    int64_t least = sites->rows.count > MAX_LISTED_FRAMES ? billionths(1, MAX_LISTED_FRAMES) : 0;
    FOR_EACH (row, sites->rows)
        if (!places[row->node + 1] && weight_of(row, &total) >= least)
            places[row->node + 1] = (uint32_t)++listing.sites.count;
    FOR_EACH (row, sites->rows) {
        uint32_t place = places[row->node + 1];
        if (!place || !add_phase(&listing.sites.rows[place - 1], row, scratch)) {
            add_row(&listing.rest, row);
            listing.has_rest = true;
        }
    }
    FOR_EACH (site, listing.sites)
        site->weight = weight_of(site->row, &total);
    LIST_SORT(listing.sites, heaviest_first);
    return listing;
}

static size_t frames_of(const struct location_row *location)
{
    return location->lines.count ? location->lines.count : 1;
}

static void emit_frames(struct json_writer *json, const struct call_sites *sites,
                        const struct location_row *location)
{
    static const struct source_line unknown;
    for (size_t i = 0; i < frames_of(location); i++) {
        emit_open(json, NULL, '{', JSON_ONE_LINE);
        emit_text(json, "module",
                  location->module == NO_MODULE ? "" : sites->modules.rows[location->module].path);
        emit_integer(json, "offset", location->offset);
        emit_fields(json, source_line_fields,
                    location->lines.count ? &location->lines.rows[i] : &unknown);
        emit_close(json, '}');
    }
}

static void emit_location(struct json_writer *json, const struct call_sites *sites, size_t index,
                          struct frame_texts *texts)
{
    const struct location_row *location = &sites->locations.rows[index];
    struct text_span *span = texts->spans ? &texts->spans[index] : NULL;
    if (span && !span->bytes && !texts->all.error) {
        size_t start = texts->all.used;
        emit_frames(&(struct json_writer){&texts->all, .depth = 1, .one_line_depth = 1}, sites,
                    location);
        if (!texts->all.error)
            *span = (struct text_span){(uint32_t)start, (uint32_t)(texts->all.used - start)};
    }
    if (span && span->bytes)
        emit_copy(json, texts->all.buffer + span->start, span->bytes);
    else
        emit_frames(json, sites, location);
}

/* A row counts its exact frames in nodes. The list counts inlined calls too, as its "frames" do. */
static int64_t listed_exact_frames(const struct call_sites *sites, const struct site_row *row)
{
    int64_t frames = 0;
    int64_t at = row->node;
    for (int64_t i = 0; i < row->exact_frames && at != NO_NODE; i++) {
        const struct node_row *node = &sites->nodes.rows[at];
        frames += (int64_t)frames_of(&sites->locations.rows[node->location]);
        at = node->caller;
    }
    return frames;
}

static size_t emit_site(struct json_writer *json, const struct call_sites *sites,
                        const struct site_row *row, bool is_rest, bool with_resident,
                        struct frame_texts *texts)
{
    size_t frames = 0;
    struct site_row listed = *row;
    listed.exact_frames = is_rest ? 0 : listed_exact_frames(sites, row);
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_fields(json, site_fields, &listed);
    if (sites->chosen.measured) {
        emit_integer(json, "at_moment_bytes", row->at_moment_bytes);
        emit_integer(json, "at_moment_bytes_error", row->at_moment_bytes_error);
    }
    if (with_resident)
        emit_integer(json, "resident_bytes", row->resident_bytes);
    emit_flag(json, "estimated", sites->only_sampled || row->exact_frames);
    if (is_rest)
        emit_flag(json, "rest", true);
    EMIT_ARRAY (json, "frames", JSON_ONE_LINE)
        for (int64_t at = is_rest ? NO_NODE : row->node; at != NO_NODE;
             at = sites->nodes.rows[at].caller) {
            size_t location = (size_t)sites->nodes.rows[at].location;
            emit_location(json, sites, location, texts);
            frames += frames_of(&sites->locations.rows[location]);
        }
    emit_close(json, '}');
    return frames;
}

static void emit_sites(struct json_writer *json, const char *key, const struct call_sites *sites,
                       bool with_resident, struct scratch *scratch)
{
    struct listing listing = list_sites(sites, scratch);
    size_t most_frames =
        sites->resolved && !sites->is_one_of_many ? MAX_LISTED_FRAMES : MAX_BRIEFLY_LISTED_FRAMES;
    AUTO_RELEASED struct scratch memory = {0};
    struct frame_texts texts = {0};
    if (listing.sites.count >= MANY_SITES) {
        char *buffer = scratch_take(&memory, most_frames, KEPT_BYTES_PER_FRAME);
        if (buffer)
            texts = (struct frame_texts){
                writer_to_text(buffer, most_frames * KEPT_BYTES_PER_FRAME),
                scratch_take(&memory, sites->locations.count, sizeof *texts.spans)};
    }
    size_t frames = 0;
    emit_open(json, key, '[', JSON_LINES);
    FOR_EACH (site, listing.sites) {
        if (frames < most_frames) {
            frames += emit_site(json, sites, site->row, false, with_resident, &texts);
        } else {
            add_row(&listing.rest, site->row);
            listing.has_rest = true;
        }
    }
    if (listing.has_rest)
        emit_site(json, sites, &listing.rest, true, with_resident, &texts);
    emit_close(json, ']');
}

/* A profile is mostly these, and write_format takes several times as long. */
static void write_column(struct writer *line, int64_t value, char ending)
{
    char text[LONGEST_NUMBER_BYTES];
    char *start = text + sizeof text;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *--start = ending;
    do
        *--start = (char)('0' + magnitude % 10);
    while ((magnitude /= 10) > 0);
    if (value < 0)
        *--start = '-';
    write_bytes(line, start, (size_t)(text + sizeof text - start));
}

/* Adds an entry to the line, and emits the line when it is nearly full or the last. */
static void emit_entry(struct json_writer *json, struct writer *line, const int64_t *columns,
                       size_t count, bool is_last)
{
    while (count > 1 && columns[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        write_column(line, columns[i], i + 1 < count ? ' ' : ';');
    if (is_last || line->capacity - line->used < (size_t)SITE_COLUMNS * LONGEST_NUMBER_BYTES) {
        emit_text(json, NULL, line->buffer);
        line->used = 0;
    }
}

static void emit_call_tree(struct json_writer *json, const struct call_sites *sites)
{
    char buffer[LINE_BYTES];
    struct writer line = writer_to_text(buffer, sizeof buffer);
    emit_open(json, "call_tree", '{', JSON_LINES);
    emit_fields(json, call_tree_fields, sites);
    emit_open(json, "nodes", '[', JSON_LINES);
    for (size_t i = 0; i < sites->nodes.count; i++) {
        const struct node_row *node = &sites->nodes.rows[i];
        int64_t columns[] = {node->location,
                             node->caller == NO_NODE ? 0 : (int64_t)i - node->caller};
        emit_entry(json, &line, columns, NODE_COLUMNS, i + 1 == sites->nodes.count);
    }
    emit_close(json, ']');
    emit_open(json, "rows", '[', JSON_LINES);
    for (size_t i = 0; i < sites->rows.count; i++) {
        const struct site_row *row = &sites->rows.rows[i];
        int64_t columns[SITE_COLUMNS] = {row->node, row->phase};
        for (size_t figure = 0; figure < SITE_FIGURES; figure++)
            columns[SITE_KEY_COLUMNS + figure] = *site_figure(row, figure);
        emit_entry(json, &line, columns, SITE_COLUMNS, i + 1 == sites->rows.count);
    }
    emit_close(json, ']');
    emit_close(json, '}');
}

static void emit_moments(struct json_writer *json, const struct call_sites *sites)
{
    char buffer[LINE_BYTES];
    struct writer line = writer_to_text(buffer, sizeof buffer);
    emit_open(json, "moments", '[', JSON_LINES);
    FOR_EACH (moment, sites->moments) {
        emit_open(json, NULL, '{', JSON_ONE_LINE);
        emit_fields(json, moment_fields, moment);
        EMIT_ARRAY (json, "holdings", JSON_ONE_LINE)
            FOR_EACH (holding, moment->holdings)
                emit_entry(json, &line,
                           (int64_t[]){holding->node, holding->phase, holding->bytes,
                                       holding->exact_frames, holding->error},
                           HOLDING_COLUMNS,
                           holding + 1 == moment->holdings.rows + moment->holdings.count);
        emit_close(json, '}');
    }
    emit_close(json, ']');
    if (!sites->chosen.measured)
        return;
    emit_open(json, "moment", '{', JSON_ONE_LINE);
    emit_text(json, "asked", sites->chosen.asked);
    emit_flag(json, "is_nearest", sites->chosen.is_nearest);
    emit_fields(json, moment_fields, &sites->chosen.moment);
    emit_close(json, '}');
}

void profile_write_json(struct writer *out, const struct profile *profile, struct scratch *scratch)
{
    struct json_writer json = {.out = out};
    emit_open(&json, NULL, '{', JSON_LINES);
    emit_text(&json, "format", PROFILE_FORMAT);
    emit_integer(&json, "version", PROFILE_VERSION);
    emit_open(&json, "processes", '[', JSON_LINES);
    FOR_EACH (process, profile->processes) {
        emit_open(&json, NULL, '{', JSON_LINES);
        emit_fields(&json, process_fields, process);
        emit_fields(&json, stacks_fields, &process->sites);
        emit_flag(&json, EXACT_SITES_KEY, !process->sites.only_sampled);
        emit_sites(&json, "sites", &process->sites, false, scratch);
        struct call_sites mapped = mapped_sites_of(&process->sites);
        if (process->mapped.measured)
            emit_sites(&json, "mapped_sites", &mapped, process->mapped.resident_bytes != NOT_READ,
                       scratch);
        emit_moments(&json, &process->sites);
        emit_call_tree(&json, &process->sites);
        emit_close(&json, '}');
    }
    emit_close(&json, ']');
    emit_close(&json, '}');
}
