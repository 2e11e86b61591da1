#include "stats/text/sites_schema.h"

#define ROW struct source_line
const struct field source_line_fields[] = {
    TEXT(function), TEXT(file), BOUND(line), RARE_TEXT(folded_with), {0}};
#undef ROW

#define ROW struct module_row
static const struct field module_fields[] = {
    TEXT(path),
    TEXT(build_id),
    BOUND(file_bytes),
    NUMBER(modified_unix_ns, INT64_MIN, INT64_MAX),
    NUMBER(code_start, 0, MOST_CODE_ADDRESS),
    NUMBER(code_end, 0, MOST_CODE_ADDRESS),
    NUMBER(code_file_offset, 0, MOST_CODE_ADDRESS),
    RARE_TEXT(why_unnamed),
    {0},
};
#undef ROW

#define ROW struct location_row
static const struct field location_fields[] = {
    NUMBER(module, NO_MODULE, INT32_MAX),
    NUMBER(offset, INT64_MIN, INT64_MAX),
    NUMBER(passing, 0, INT32_MAX),
    ROWS(lines, source_line_fields),
    {0},
};
#undef ROW

const char *const stacks_mode_names[] = {
    [STACKS_SAMPLED] = "sampled", [STACKS_ALL] = "all", [STACKS_NONE] = "none", NULL};

#define ROW struct site_row
#define COST(member)                                                                         \
    {                                                                                        \
        (#member), FIELD_AMOUNT, .offset = offsetof(ROW, cost.member), .least = -MAX_AMOUNT, \
                                 .most = MAX_AMOUNT                                          \
    }

static const struct field mapped_row_fields[] = {
    NUMBER(node, NO_NODE, INT32_MAX),
    NUMBER(phase, NO_PHASE, INT32_MAX),
    COST(allocations),
    COST(allocated_bytes),
    COST(at_peak_bytes),
    COST(live_blocks),
    COST(live_bytes),
    AMOUNT(resident_bytes),
    AMOUNT(shared_bytes),
    {0},
};
#undef ROW

#define ROW struct sighting_row
static const struct field sighting_fields[] = {
    NUMBER(node, 0, INT32_MAX), TIME(first_ns),      TIME(last_ns),
    BOUND(peak_bytes),          TIME(peak_since_ns), {0},
};
#undef ROW

#define ROW struct call_sites
const struct field stacks_fields[] = {
    {"stacks", FIELD_CHOICE, .offset = offsetof(ROW, mode), .choices = stacks_mode_names},
    BOUND(sample_bytes),
    {0},
};

const struct field call_tree_fields[] = {
    FLAG(resolved),
    ROWS(modules, module_fields),
    ROWS(locations, location_fields),
    ROWS(mapped_rows, mapped_row_fields),
    ROWS(sightings, sighting_fields),
    {0},
};
#undef ROW

#define ROW struct site_row
/* Those most often zero come last. New ones go at the end. */
const struct field site_fields[SITE_FIGURES + 1] = {
    COST(allocations),
    COST(allocated_bytes),
    BALANCE(short_lived_bytes),
    BALANCE(temporaries),
    COST(at_peak_bytes),
    COST(live_blocks),
    COST(live_bytes),
    AMOUNT(allocations_error),
    AMOUNT(allocated_bytes_error),
    AMOUNT(at_peak_bytes_error),
    AMOUNT(live_bytes_error),
    AMOUNT(lost_blocks),
    AMOUNT(lost_bytes),
    AMOUNT(exact_frames),
    AMOUNT(pinned_bytes),
    AMOUNT(growth_bytes),
    AMOUNT(growth_bytes_per_hour),
};
#undef ROW

const char *const moment_kind_names[] = {"peak", "phase", "epoch", "time", "end", NULL};

#define ROW struct moment_row
const struct field moment_fields[] = {
    CHOICE(kind, moment_kind_names),
    NUMBER(number, 0, INT32_MAX),
    TEXT(phase),
    TIME(time_ns),
    TIME(until_ns),
    AMOUNT(live_bytes),
    AMOUNT(other_bytes),
    {0},
};
