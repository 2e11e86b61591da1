#include "stats/blame/passing.h"

#include "stats/blame/frame.h"
#include "stats/blame/wrappers.h"
#include "stats/strings.h"

enum { MOST_LAYERS = 12 };

struct file {
    struct code_file code;
    const struct passing_search *search;
    const struct module_row *module; /* of the process that is being searched */
    bool is_readable;
    bool is_standard;
};

/* What the code around one return address says. Each part is read when it is first needed. */
struct call {
    struct file *file;
    int64_t return_address;
    bool has_flow;
    bool has_use;
    struct call_flow flow;
    enum result_use use;
};

enum answer { NOT_ASKED, YES, NO };

struct walk {
    struct passing_search *search;
    struct call_sites *sites;
    struct file **files; /* by module */
    struct call **calls; /* by location */
    uint8_t *speaks;     /* likewise: an enum answer */
};

static size_t read_file(void *context, uint64_t offset, void *bytes, size_t count)
{
    const struct file *file = context;
    return file->search->read(file->search->context, file->module, offset, bytes, count);
}

/* Finds what the map has under the key, or adds it zeroed. NULL without memory. */
static void *entry_of(struct passing_search *search, struct number_map *map, uint64_t key,
                      size_t bytes)
{
    void *entry = (void *)map_get(map, key | 1);
    if (entry)
        return entry;
    entry = scratch_take(&search->scratch, 1, bytes);
    map->is_private = true;
    return entry && map_put(map, key | 1, (uintptr_t)entry) ? entry : NULL;
}

static struct file *file_of(const struct walk *walk, int64_t number)
{
    if (number == NO_MODULE || walk->files[number])
        return number == NO_MODULE ? NULL : walk->files[number];
    const struct module_row *module = &walk->sites->modules.rows[number];
    struct file *file =
        entry_of(walk->search, &walk->search->files, module_build(module), sizeof *file);
    if (!file)
        return NULL;
    file->module = module;
    if (!file->search) {
        file->search = walk->search;
        file->code.read = read_file;
        file->code.context = file;
        file->is_standard = is_standard_library(base_name(module->path));
        file->is_readable = code_file_open(&file->code);
    }
    return walk->files[number] = file;
}

static struct location_row *location_of(const struct walk *walk, int64_t node)
{
    return &walk->sites->locations.rows[walk->sites->nodes.rows[node].location];
}

static int64_t caller_of(const struct walk *walk, int64_t node)
{
    return walk->sites->nodes.rows[node].caller;
}

/* NULL if its code cannot be read. */
static struct call *call_at(const struct walk *walk, int64_t node)
{
    const struct location_row *location = location_of(walk, node);
    struct call **known = &walk->calls[walk->sites->nodes.rows[node].location];
    struct file *file = *known ? NULL : file_of(walk, location->module);
    if (file && file->is_readable && location->offset > 0) {
        uint64_t key = key_with_number((uintptr_t)file, (uint64_t)location->offset);
        if ((*known = entry_of(walk->search, &walk->search->calls, key, sizeof **known))) {
            (*known)->file = file;
            (*known)->return_address = location->offset;
        }
    }
    return *known;
}

static struct call_flow flow_at(const struct walk *walk, int64_t node)
{
    struct call *call = call_at(walk, node);
    if (call && !call->has_flow) {
        call->flow =
            flow_through_call(&walk->search->flows, &call->file->code, call->return_address);
        call->has_flow = true;
    }
    return call ? call->flow : (struct call_flow){0};
}

static bool is_result_used(const struct walk *walk, int64_t node)
{
    for (int i = 0; i < MOST_LAYERS && (node = caller_of(walk, node)) != NO_NODE; i++) {
        struct call *call = call_at(walk, node);
        if (!call)
            return true;
        if (!call->has_use)
            call->use = result_use_at(&call->file->code, call->return_address);
        call->has_use = true;
        if (call->use != RESULT_RETURNED)
            return call->use == RESULT_USED;
    }
    return false;
}

static bool speaks_of_allocating(const struct walk *walk, int64_t node)
{
    uint8_t *known = &walk->speaks[walk->sites->nodes.rows[node].location];
    if (!*known) {
        const struct location_row *location = location_of(walk, node);
        const char *function =
            location->lines.count ? location->lines.rows[location->lines.count - 1].function : "";
        const char *word = strstr(function, "lloc");
        *known = word && !memchr(function, '(', (size_t)(word - function)) ? YES : NO;
    }
    return *known == YES;
}

/* A counter that grows by an argument looks like a pool's next free byte, so its name must agree.
 */
static unsigned sizes_of_pool(const struct walk *walk, int64_t node)
{
    return node != NO_NODE && speaks_of_allocating(walk, node) && is_result_used(walk, node)
               ? flow_at(walk, node).carved_from_store
               : 0;
}

/* Which of the function's arguments are a size that it passes on, given which of its callee's are.
 */
static unsigned sizes_passed(const struct walk *walk, int64_t node, unsigned of_callee)
{
    bool returns = is_result_used(walk, node);
    struct call_flow flow = flow_at(walk, node);
    of_callee = flow.known_sizes ? flow.known_sizes : of_callee ? of_callee : flow.likely_sizes;
    unsigned sizes = 0;
    for (int i = 0; i < ARGUMENTS && ((flow.hands_over && returns) || flow.answers_in_place); i++)
        sizes |= of_callee & 1U << i ? flow.arguments[i] : 0;
    sizes = sizes || !returns ? sizes : flow.carved_from_block;
    return sizes ? sizes : sizes_of_pool(walk, node);
}

static void mark(struct location_row *location, bool is_whole)
{
    size_t count = location->lines.count ? location->lines.count : 1;
    for (size_t i = 0; i < count && i < MOST_PASSING_LINES; i++)
        if (is_whole || (location->lines.count && location->lines.rows[i].is_typed_as_allocator))
            location->passing |= INT64_C(1) << i;
}

static void follow_outwards(const struct walk *walk, int64_t node)
{
    unsigned sizes = 0;
    for (int i = 0; i < MOST_LAYERS && node != NO_NODE; i++, node = caller_of(walk, node)) {
        struct location_row *location = location_of(walk, node);
        const struct file *file = file_of(walk, location->module);
        if (file && file->is_standard) {
            sizes = 0;
            continue;
        }
        sizes = sizes_passed(walk, node, sizes);
        int64_t caller = caller_of(walk, node);
        bool refills_pool = !sizes && sizes_of_pool(walk, caller);
        mark(location, sizes || refills_pool);
        if (!sizes && !refills_pool && !speaks_of_allocating(walk, node))
            return;
    }
}

void passing_find(struct passing_search *search, struct call_sites *sites)
{
    AUTO_RELEASED struct scratch working = {0};
    struct walk walk = {search, sites,
                        scratch_take(&working, sites->modules.count, sizeof(struct file *)),
                        scratch_take(&working, sites->locations.count, sizeof(struct call *)),
                        scratch_take(&working, sites->locations.count, sizeof(uint8_t))};
    if (working.exhausted)
        return;
    search->flows.scratch = &search->scratch;
    FOR_EACH (row, sites->rows)
        follow_outwards(&walk, row->node);
    FOR_EACH (row, sites->mapped_rows)
        follow_outwards(&walk, row->node);
}

static void close_file(void *context, uint64_t key, uint64_t file)
{
    (void)context;
    (void)key;
    code_file_close(&((struct file *)file)->code);
}

void passing_search_release(struct passing_search *search)
{
    map_visit(&search->files, close_file, NULL);
    map_release(&search->files);
    map_release(&search->calls);
    flow_reader_release(&search->flows);
    scratch_release(&search->scratch);
    *search = (struct passing_search){search->read, .context = search->context};
}
