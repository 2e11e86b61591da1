#include "stats/blame/stacks.h"

#include "stats/blame/function_name.h"
#include "stats/blame/wrappers.h"
#include "stats/profile/profile.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <limits.h>

/* What a function's name decides, worked out once. */
struct naming {
    const char *name;
    bool wrapper;
};

static bool is_wrapper(const struct stack_maker *maker, const char *name)
{
    return is_known_wrapper(name) ||
           (maker->overrule && maker->overrule(name, maker->overrulings) == ALWAYS_A_WRAPPER);
}

/* Never 0. C++ names are long, so it goes by words. */
static uint64_t hash_of_name(const char *function)
{
    uint64_t key = 0;
    for (size_t length = strlen(function), done = 0; done < length; done += sizeof key) {
        uint64_t word = 0;
        memcpy(&word, function + done, strnlen(function + done, sizeof word));
        key = hash_fold(key, word);
    }
    return key | 1;
}

static struct naming naming_of(struct stack_maker *maker, const char *function)
{
    uint64_t key = hash_of_name(function);
    struct naming *known = (struct naming *)map_get(&maker->namings, key);
    if (known)
        return *known;
    struct naming naming = {function_short_name(function, maker->scratch), false};
    naming.wrapper = is_wrapper(maker, naming.name) ||
                     (strchr(naming.name, '<') &&
                      is_wrapper(maker, function_bare_name(function, maker->scratch)));
    known = scratch_take(maker->scratch, 1, sizeof *known);
    maker->namings.is_private = true;
    if (known && map_put(&maker->namings, key, (uintptr_t)known))
        *known = naming;
    return naming;
}

void stack_maker_release(struct stack_maker *maker)
{
    map_release(&maker->namings);
}

static const char *offset_name(const char *module, int64_t offset, struct scratch *scratch)
{
    char text[PATH_MAX];
    struct writer out = writer_to_text(text, sizeof text);
    write_text(&out, module);
    write_format(&out, "+0x%lx", (uint64_t)offset);
    return scratch_text(scratch, text, sizeof text);
}

static struct frame make_frame(struct stack_maker *maker, const struct call_sites *sites,
                               const struct location_row *location, const struct source_line *line)
{
    static const struct module_row no_module = {.path = "?", .build_id = ""};
    const struct module_row *module =
        location->module == NO_MODULE ? &no_module : &sites->modules.rows[location->module];
    struct frame frame = {.function = line->function,
                          .file = line->file,
                          .line = line->line,
                          .module = base_name(module->path),
                          .location = location,
                          .folded_with = line->folded_with,
                          .build = module == &no_module ? 0 : module_build(module)};
    if (*frame.function) {
        struct naming naming = naming_of(maker, frame.function);
        frame.name = naming.name;
        frame.wrapper = naming.wrapper;
        frame.name_key = key_with_text(0, frame.name);
        frame.key =
            key_with_text(frame.name_key, *frame.file ? base_name(frame.file) : frame.module);
    } else if (module == &no_module) {
        /* Code made at run time lands somewhere else in each run. */
        frame.name = "(generated code)";
    } else {
        frame.why_unnamed = module->why_unnamed;
        frame.name = offset_name(frame.module, location->offset, maker->scratch);
        frame.wrapper = is_wrapper(maker, frame.name);
        frame.key = key_with_number(frame.build, (uint64_t)location->offset);
    }
    return frame;
}

static size_t frame_count(const struct location_row *location)
{
    return location->lines.count ? location->lines.count : 1;
}

static const struct frame *make_frames(struct stack_maker *maker, const struct call_sites *sites,
                                       const struct location_row *location)
{
    static const struct source_line unknown = {.function = "", .file = ""};
    struct frame *frames = scratch_take(maker->scratch, frame_count(location), sizeof *frames);
    for (size_t i = 0; frames && i < frame_count(location); i++)
        frames[i] = make_frame(maker, sites, location,
                               location->lines.count ? &location->lines.rows[i] : &unknown);
    return frames;
}

static const struct stack *push(struct stack_maker *maker, const struct frame *frame,
                                const struct stack *caller, bool is_inlined)
{
    if (caller && strcmp(frame->name, "main") == 0 && frame_in_libc(caller->frame))
        caller = NULL;
    struct stack *stack = scratch_take(maker->scratch, 1, sizeof *stack);
    if (!stack)
        return NULL;
    *stack = (struct stack){.frame = frame, .caller = caller, .blamed = stack};
    stack->depth = caller ? caller->depth + !is_inlined : 1;
    if (frame->wrapper)
        stack->blamed = caller ? caller->blamed : NULL;
    stack->key = key_with_number(caller ? caller->key : 0, frame->key);
    stack->key_with_lines =
        key_with_number(caller ? caller->key_with_lines : 0, frame->key + (uint64_t)frame->line);
    return stack;
}

const struct stack **stacks_make(struct stack_maker *maker, const struct call_sites *sites)
{
    const struct frame **frames =
        scratch_take(maker->scratch, sites->locations.count, sizeof(const struct frame *));
    const struct stack **stacks =
        scratch_take(maker->scratch, sites->nodes.count, sizeof(const struct stack *));
    for (size_t at = 0; at < sites->nodes.count && !maker->scratch->exhausted; at++) {
        const struct node_row *node = &sites->nodes.rows[at];
        const struct location_row *location = &sites->locations.rows[node->location];
        if (!frames[node->location])
            frames[node->location] = make_frames(maker, sites, location);
        const struct frame *inlined = frames[node->location];
        stacks[at] = node->caller == NO_NODE ? NULL : stacks[node->caller];
        size_t count = inlined ? frame_count(location) : 0;
        for (size_t i = count; i-- > 0;)
            stacks[at] = push(maker, &inlined[i], stacks[at], i + 1 < count);
    }
    return stacks;
}

static const struct stack *stack_standing_in(struct stack_maker *maker, const char *name)
{
    struct frame *frame = scratch_take(maker->scratch, 1, sizeof *frame);
    if (!frame)
        return NULL;
    *frame = (struct frame){
        .name = name, .function = "", .file = "", .module = name, .key = key_with_text(0, name)};
    return push(maker, frame, NULL, false);
}

struct process_stacks process_stacks_make(struct stack_maker *maker, const struct process *process)
{
    return (struct process_stacks){process, stacks_make(maker, &process->sites),
                                   stack_standing_in(maker, "(" INHERITED_NAME ")"),
                                   stack_standing_in(maker, "(" OTHER_NAME ")")};
}

const struct stack *stack_next_named(const struct stack *stack)
{
    const struct stack *named = stack;
    while (named && !*named->frame->function)
        named = stack_next_caller(named);
    return named && !frame_in_libc(named->frame) ? named : stack;
}

const char *phase_of_row(const struct process *process, const struct site_row *row, bool is_mapped)
{
    if (row->phase == NO_PHASE)
        return is_mapped && row->node == NO_NODE && process->forked ? INHERITED_NAME : "";
    const char *name = process->phases.rows[row->phase].name;
    return name ? name : "";
}

static const struct stack *stack_of_row(const struct process_stacks *stacks,
                                        const struct site_row *row, bool is_mapped)
{
    if (row->node != NO_NODE)
        return stacks->by_node[row->node];
    bool is_inherited = strcmp(phase_of_row(stacks->process, row, is_mapped), INHERITED_NAME) == 0;
    return is_inherited ? stacks->inherited : stacks->other;
}

struct site site_of_row(const struct process_stacks *stacks, const struct site_row *row,
                        bool is_mapped)
{
    const struct stack *stack = stack_of_row(stacks, row, is_mapped);
    struct site site = {
        .full_stack = stack, .row = row, .process = stacks->process, .is_mapped = is_mapped};
    /* In a stripped library, a wrapper often reaches malloc through one private function. */
    const struct stack *caller = stack->caller;
    bool hidden_wrapper = !*stack->frame->function && caller && caller->frame->wrapper &&
                          caller->frame->build == stack->frame->build;
    const struct stack *blamed = hidden_wrapper ? caller->blamed : stack->blamed;
    site.stack = blamed ? blamed : stack;
    site.blame_depth = blamed ? site_depth_of(&site, blamed) : stack->depth;
    /* It took the caller to rule that out. */
    if (!*stack->frame->function && caller)
        site.blame_depth = larger(site.blame_depth, site_depth_of(&site, caller));
    return site;
}

bool site_is_exact_to(const struct site *site, int64_t depth)
{
    int64_t exact_frames = site->row->exact_frames;
    return !site->process->sites.only_sampled && (exact_frames == 0 || depth <= exact_frames);
}
