/* pprof's profile.proto, gzipped. It holds every name, so pprof needs no binary. */
#include "report/formats/format.h"
#include "report/printable.h"
#include "stats/strings.h"

#include <errno.h>
#include <zlib.h>

/* The field numbers of each message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_FILE,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_INLINES = 10
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

#define PEAK_TYPE "peak_space"
#define MAPPED_PEAK_TYPE "mapped_peak_space"

#define MODULE_SPACING (INT64_C(1) << 36)

enum { HEAP_TYPES = 5 };

/* The heap's come first. The rest are left out if nothing was mapped. */
static const struct {
    const char *name;
    const char *unit;
    size_t offset; /* in a struct site_row */
} sample_types[] = {
    {"alloc_objects", "count", offsetof(struct site_row, cost.allocations)},
    {"alloc_space", "bytes", offsetof(struct site_row, cost.allocated_bytes)},
    {"inuse_objects", "count", offsetof(struct site_row, cost.live_blocks)},
    {"inuse_space", "bytes", offsetof(struct site_row, cost.live_bytes)},
    {PEAK_TYPE, "bytes", offsetof(struct site_row, cost.at_peak_bytes)},
    {"mapped_space", "bytes", offsetof(struct site_row, cost.live_bytes)},
    {"mapped_resident_space", "bytes", offsetof(struct site_row, resident_bytes)},
    {MAPPED_PEAK_TYPE, "bytes", offsetof(struct site_row, cost.at_peak_bytes)},
};

/* One more type comes last, and is the default, if --at or --sort=growth asks for it. */
static const char *const added_types[SITE_METRICS] = {
    [METRIC_GROWTH] = "growth_space", [METRIC_MOMENT] = "moment_space"};

/* The rows of a profile's tables may come in any order, so each is written when first needed. */
struct pprof {
    GString *message;
    GHashTable *strings; /* each of these gives an id for a key */
    GHashTable *mappings;
    GHashTable *locations;
    GHashTable *functions;
    size_t type_count;
    bool in_fleet;
    enum metric metric;
    bool of_mapped;
};

/* As much of the protocol buffers encoding as pprof needs. A message is a GString of bytes. */
enum wire_type { WIRE_VARINT = 0, WIRE_BYTES = 2 };

/* A number with no field: an item of a packed list. */
static void protobuf_varint(GString *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(message, (char)(value | 0x80));
    g_string_append_c(message, (char)value);
}

static void add_tag(GString *message, int field, enum wire_type type)
{
    protobuf_varint(message, (uint64_t)field << 3 | type);
}

/* Leaves out a zero, which is what a missing field means. */
static void protobuf_number(GString *message, int field, int64_t value)
{
    if (value == 0)
        return;
    add_tag(message, field, WIRE_VARINT);
    protobuf_varint(message, (uint64_t)value);
}

static void protobuf_bytes(GString *message, int field, const char *bytes, size_t count)
{
    add_tag(message, field, WIRE_BYTES);
    protobuf_varint(message, count);
    g_string_append_len(message, bytes, (gssize)count);
}

/* Adds an inner message or a packed list, and frees it. */
static void protobuf_take(GString *message, int field, GString *inner)
{
    protobuf_bytes(message, field, inner->str, inner->len);
    g_string_free(inner, TRUE);
}

static int64_t string_index(struct pprof *pprof, const char *text)
{
    int64_t id;
    if (take_id(pprof->strings, key_with_text(0, text), &id)) {
        g_autofree char *plain = printable(text);
        protobuf_bytes(pprof->message, PROFILE_STRING, plain, strlen(plain));
    }
    return id - 1;
}

/* A profile has addresses as linked, and one file may have been loaded at many. So each is given a
 * place of its own, and the first, which is the program, stays where it was linked. */
static int64_t mapping_base(int64_t id)
{
    return (id - 1) * MODULE_SPACING;
}

static int64_t mapping_id(struct pprof *pprof, const struct module_row *module)
{
    int64_t id;
    if (!take_id(pprof->mappings, key_with_text(module_build(module), module->path), &id))
        return id;
    GString *mapping = g_string_new(NULL);
    protobuf_number(mapping, MAPPING_ID, id);
    protobuf_number(mapping, MAPPING_START, mapping_base(id) + module->code_start);
    /* Without the file, all that is known is that the code lies in its place. */
    protobuf_number(mapping, MAPPING_LIMIT,
                    mapping_base(id) + (module->code_end ? module->code_end : MODULE_SPACING / 2));
    protobuf_number(mapping, MAPPING_OFFSET, module->code_file_offset);
    protobuf_number(mapping, MAPPING_FILE, string_index(pprof, module->path));
    protobuf_number(mapping, MAPPING_BUILD_ID, string_index(pprof, module->build_id));
    for (int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++)
        protobuf_number(mapping, flag, true);
    protobuf_take(pprof->message, PROFILE_MAPPING, mapping);
    return id;
}

static int64_t function_id(struct pprof *pprof, const struct frame *frame)
{
    int64_t id;
    if (!take_id(pprof->functions, frame->key, &id))
        return id;
    GString *function = g_string_new(NULL);
    protobuf_number(function, FUNCTION_ID, id);
    protobuf_number(function, FUNCTION_NAME, string_index(pprof, frame->name));
    protobuf_number(function, FUNCTION_SYSTEM_NAME, string_index(pprof, frame->function));
    protobuf_number(function, FUNCTION_FILE, string_index(pprof, frame->file));
    protobuf_take(pprof->message, PROFILE_FUNCTION, function);
    return id;
}

/* The first caller that `stack` was not inlined into. A location's frames lie side by side. */
static const struct stack *next_location(const struct stack *stack)
{
    while (stack->caller && stack->caller->frame == stack->frame + 1 &&
           stack->caller->frame->location == stack->frame->location)
        stack = stack->caller;
    return stack->caller;
}

static int64_t location_id(struct pprof *pprof, const struct call_sites *sites,
                           const struct stack *stack)
{
    const struct stack *end = next_location(stack);
    int64_t address = stack->frame->location ? stack->frame->location->offset : 0;
    uint64_t key = key_with_number(stack->frame->build, (uint64_t)address);
    for (const struct stack *at = stack; at != end; at = at->caller)
        key = key_with_number(key, at->frame->key + (uint64_t)at->frame->line);
    int64_t id;
    if (!take_id(pprof->locations, key, &id))
        return id;

    GString *location = g_string_new(NULL);
    protobuf_number(location, LOCATION_ID, id);
    const struct location_row *row = stack->frame->location;
    if (row && row->module != NO_MODULE) {
        int64_t mapping = mapping_id(pprof, &sites->modules.rows[row->module]);
        protobuf_number(location, LOCATION_MAPPING, mapping);
        /* The last byte of the call, so that pprof finds the same line in the file. */
        protobuf_number(location, LOCATION_ADDRESS, mapping_base(mapping) + larger(address - 1, 0));
    }
    for (const struct stack *at = stack; at != end; at = at->caller) {
        GString *line = g_string_new(NULL);
        protobuf_number(line, LINE_FUNCTION, function_id(pprof, at->frame));
        protobuf_number(line, LINE_NUMBER, at->frame->line);
        protobuf_take(location, LOCATION_LINE, line);
    }
    protobuf_take(pprof->message, PROFILE_LOCATION, location);
    return id;
}

static void add_label(struct pprof *pprof, GString *sample, const char *key, const char *text)
{
    if (!*text)
        return;
    GString *label = g_string_new(NULL);
    protobuf_number(label, LABEL_KEY, string_index(pprof, key));
    protobuf_number(label, LABEL_TEXT, string_index(pprof, text));
    protobuf_take(sample, SAMPLE_LABEL, label);
}

static void add_sample(struct pprof *pprof, const struct site *site)
{
    GString *locations = g_string_new(NULL);
    for (const struct stack *at = site->stack; at; at = next_location(at))
        protobuf_varint(locations, (uint64_t)location_id(pprof, &site->process->sites, at));
    GString *values = g_string_new(NULL);
    for (size_t i = 0; i < pprof->type_count; i++) {
        size_t offset = site->is_mapped == (i >= HEAP_TYPES) ? sample_types[i].offset : 0;
        protobuf_varint(values, (uint64_t)figure_at(site->row, offset));
    }
    if (added_types[pprof->metric])
        protobuf_varint(values, site->is_mapped == pprof->of_mapped
                                    ? (uint64_t)site_figures_of(site->row).value[pprof->metric]
                                    : 0);

    GString *sample = g_string_new(NULL);
    protobuf_take(sample, SAMPLE_LOCATIONS, locations);
    protobuf_take(sample, SAMPLE_VALUES, values);
    const struct process *process = site->process;
    if (site->row->phase != NO_PHASE)
        add_label(pprof, sample, "phase", process->phases.rows[site->row->phase].name);
    add_label(pprof, sample, "program", process->program);
    add_label(pprof, sample, "pid", as_digits(process->pid).text);
    add_label(pprof, sample, "host", pprof->in_fleet ? process->host : "");
    add_label(pprof, sample, "rank", process->rank == NO_RANK ? "" : as_digits(process->rank).text);
    protobuf_take(pprof->message, PROFILE_SAMPLE, sample);
}

static void add_type(struct pprof *pprof, int field, const char *name, const char *unit)
{
    GString *type = g_string_new(NULL);
    protobuf_number(type, TYPE_NAME, string_index(pprof, name));
    protobuf_number(type, TYPE_UNIT, string_index(pprof, unit));
    protobuf_take(pprof->message, field, type);
}

/* A script, or a program run through a link, has another name than its executable. */
static const struct module_row *program_module(const struct process *process)
{
    const struct module_row *found = NULL;
    FOR_EACH (module, process->sites.modules) {
        const char *name = base_name(module->path);
        if (g_str_equal(name, process->program) || (!found && !strstr(name, ".so")))
            found = module;
    }
    return found;
}

static void add_heading(struct pprof *pprof, const struct process *largest,
                        const struct blame *blame, const char *default_type)
{
    GString *message = pprof->message;
    string_index(pprof, "");
    /* pprof takes the first mapping for the program. */
    const struct module_row unknown = {.path = largest->program, .build_id = ""};
    const struct module_row *program = program_module(largest);
    mapping_id(pprof, program ? program : &unknown);
    for (size_t i = 0; i < pprof->type_count; i++)
        add_type(pprof, PROFILE_SAMPLE_TYPE, sample_types[i].name, sample_types[i].unit);
    if (added_types[pprof->metric]) {
        default_type = added_types[pprof->metric];
        add_type(pprof, PROFILE_SAMPLE_TYPE, default_type, "bytes");
    }
    protobuf_number(message, PROFILE_DEFAULT_TYPE, string_index(pprof, default_type));
    add_type(pprof, PROFILE_PERIOD_TYPE, "space", "bytes");
    protobuf_number(message, PROFILE_PERIOD, larger(blame->sample_bytes, 1));
    protobuf_number(message, PROFILE_TIME, largest->start_unix_ns);
    protobuf_number(message, PROFILE_DURATION, largest->duration_ns);
    g_autofree char *command = command_text(largest);
    protobuf_number(message, PROFILE_COMMENT, string_index(pprof, command));
    if (blame->estimated)
        protobuf_number(
            message, PROFILE_COMMENT,
            string_index(
                pprof,
                blame->only_sampled
                    ? "The figures are estimates from samples."
                    : "How the figures divide among outer callers is estimated from samples."));
}

static void write_gzip(struct writer *out, const GString *bytes)
{
    enum { GZIP_FRAMING = 16, USUAL_MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)bytes->str, .avail_in = (uInt)bytes->len};
    if (bytes->len > UINT_MAX) {
        out->error = -EFBIG;
        return;
    }
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_FRAMING,
                              USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        char chunk[16 * KIB];
        stream.next_out = (Bytef *)chunk;
        stream.avail_out = sizeof chunk;
        status = deflate(&stream, Z_FINISH);
        write_bytes(out, chunk, sizeof chunk - stream.avail_out);
    }
    deflateEnd(&stream);
    if (status != Z_STREAM_END)
        out->error = -ENOMEM;
}

void format_pprof(const struct profile *profile, const struct format_options *options,
                  struct writer *out)
{
    struct site_options sites = *options->sites;
    sites.of_mapped = false;
    g_autoptr(Blame) blame = export_blame(profile, &(struct format_options){.sites = &sites});
    sites.of_mapped = true;
    g_autoptr(Blame) mapped = blame_new(profile, &sites);
    bool has_mapped = options->sites->of_mapped || (mapped->has_stacks && mapped->sites.count > 0);
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    struct pprof pprof = {message,
                          strings,
                          mappings,
                          locations,
                          functions,
                          has_mapped ? COUNT_OF(sample_types) : HEAP_TYPES,
                          is_fleet(profile),
                          site_options_metric(options->sites, METRIC_PEAK),
                          options->sites->of_mapped};
    add_heading(&pprof, largest_process(profile), blame,
                options->sites->of_mapped ? MAPPED_PEAK_TYPE : PEAK_TYPE);
    FOR_EACH (site, blame->sites)
        add_sample(&pprof, site);
    for (size_t i = 0; has_mapped && i < mapped->sites.count; i++)
        add_sample(&pprof, &mapped->sites.rows[i]);
    write_gzip(out, message);
}
