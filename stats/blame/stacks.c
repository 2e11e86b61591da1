#include "stats/blame/stacks.h"

#include "stats/blame/function_name.h"
#include "stats/blame/wrappers.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <limits.h>

/* What a function's name decides, worked out once. */
struct naming {
    const char *name;
    const char *bare_name;
    enum name_meaning meaning;
    enum overruling overruling;
    uint64_t name_key;
};

static enum overruling overruling_of(const struct stack_maker *maker, const char *name)
{
    return maker->overrule ? maker->overrule(name, maker->overrulings) : AS_THE_RULES_SAY;
}

/* Never 0. C++ names are long, so it goes by words. */
static uint64_t hash_of_name(const char *function)
{
    uint64_t key = 0;
    uint64_t word;
    size_t left = strlen(function);
    for (; left >= sizeof word; left -= sizeof word, function += sizeof word) {
        memcpy(&word, function, sizeof word);
        key = hash_fold(key, word);
    }
    word = 0;
    memcpy(&word, function, left);
    return hash_fold(key, word) | 1;
}

static struct naming naming_of(struct stack_maker *maker, const char *function)
{
    uint64_t key = hash_of_name(function);
    struct naming *known = (struct naming *)map_get(&maker->namings, key);
    if (known)
        return *known;
    const char *name = function_short_name(function, maker->scratch);
    const char *bare = strchr(name, '<') ? function_bare_name(function, maker->scratch) : name;
    struct naming naming = {name, bare, meaning_of_name(bare), overruling_of(maker, name),
                            key_with_text(0, name)};
    if (bare != name && naming.overruling != NEVER_A_WRAPPER && overruling_of(maker, bare))
        naming.overruling = overruling_of(maker, bare);
    known = scratch_take(maker->scratch, 1, sizeof *known);
    maker->namings.is_private = true;
    if (known && map_put(&maker->namings, key, (uintptr_t)known))
        *known = naming;
    return naming;
}

static enum source_origin origin_of(struct stack_maker *maker, const char *file)
{
    if (!*file)
        return SOURCE_OWN;
    uint64_t key = hash_of_name(file);
    uint64_t known = map_get(&maker->sources, key);
    maker->sources.is_private = true;
    if (!known)
        map_put(&maker->sources, key, known = 1 + (uint64_t)origin_of_path(file));
    return (enum source_origin)(known - 1);
}

/* The instances of a template share theirs. */
static struct askers *askers_of(struct stack_maker *maker, const struct frame *frame,
                                const char *bare_name)
{
    uint64_t key = *frame->function
                       ? key_with_text(key_with_text(0, bare_name), base_name(frame->file))
                       : frame->key;
    struct askers *askers = (struct askers *)map_get(&maker->askers, key | 1);
    if (askers)
        return askers;
    askers = scratch_take(maker->scratch, 1, sizeof *askers);
    maker->askers.is_private = true;
    return askers && map_put(&maker->askers, key | 1, (uintptr_t)askers) ? askers : NULL;
}

/* Generated code is also stubs and interpreters. Those have no file, nor a Java method's form. */
static bool is_script(const struct frame *frame)
{
    if (!frame->build)
        return *frame->file || (strchr(frame->name, '.') && strchr(frame->function, '('));
    const char *suffix = strrchr(frame->file, '.');
    return suffix && strcmp(suffix, ".go") == 0;
}

/* Any two of these make a wrapper: it passes a size on, it is named like malloc, and many ask it.
 */
static void judge(struct stack_maker *maker, struct frame *frame, const struct naming *naming,
                  const char *module_path)
{
    frame->is_script = is_script(frame);
    frame->is_holder = naming->overruling == NEVER_A_WRAPPER;
    if (frame->is_holder)
        return;
    enum source_origin origin = origin_of(maker, frame->file);
    bool is_named_so = naming->meaning == NAME_LIKE_MALLOC;
    frame->is_own =
        *frame->file && origin == SOURCE_OWN && origin_of(maker, module_path) == SOURCE_OWN;
    frame->is_installed = origin == SOURCE_INSTALLED;
    frame->wrapper = naming->overruling == ALWAYS_A_WRAPPER || origin == SOURCE_STANDARD ||
                     naming->meaning == NAME_OF_WRAPPER || (frame->passes && is_named_so) ||
                     (naming->meaning != NAME_OF_HOLDER && is_standard_library(frame->module));
    if (!frame->wrapper && (frame->passes || is_named_so) && !frame->is_script)
        frame->askers = askers_of(maker, frame, naming->bare_name);
}

void stack_maker_release(struct stack_maker *maker)
{
    map_release(&maker->namings);
    map_release(&maker->sources);
    map_release(&maker->askers);
}

static const char *offset_name(const char *module, int64_t offset, struct scratch *scratch)
{
    char text[PATH_MAX];
    struct writer out = writer_to_text(text, sizeof text);
    write_text(&out, module);
    write_format(&out, "+0x%lx", (uint64_t)offset);
    return scratch_text(scratch, text, sizeof text);
}

/* Most locations lie in the module of the one before. */
static uint64_t build_of(struct stack_maker *maker, const struct module_row *module)
{
    if (module != maker->latest_module)
        maker->latest_build = module_build(module);
    maker->latest_module = module;
    return maker->latest_build;
}

static struct frame make_frame(struct stack_maker *maker, const struct call_sites *sites,
                               const struct location_row *location, const struct source_line *line,
                               bool passes)
{
    static const struct module_row no_module = {.path = "generated code", .build_id = ""};
    const struct module_row *module =
        location->module == NO_MODULE ? &no_module : &sites->modules.rows[location->module];
    struct frame frame = {.function = line->function,
                          .file = line->file,
                          .line = line->line,
                          .module = base_name(module->path),
                          .location = location,
                          .folded_with = line->folded_with,
                          .build = module == &no_module ? 0 : build_of(maker, module)};
    struct naming naming = {0};
    if (*frame.function) {
        naming = naming_of(maker, frame.function);
        frame.name = naming.name;
        frame.name_key = naming.name_key;
        frame.key =
            key_with_text(frame.name_key, *frame.file ? base_name(frame.file) : frame.module);
    } else if (module == &no_module) {
        /* Code made at run time lands somewhere else in each run. */
        frame.name = "(generated code)";
        frame.why_unnamed =
            "has no name in /tmp/perf-PID.map. To write that, run python with -X perf, node with "
            "--perf-basic-prof --interpreted-frames-native-stack, or java with "
            "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
    } else {
        frame.why_unnamed = module->why_unnamed;
        frame.name = offset_name(frame.module, location->offset, maker->scratch);
        naming.overruling = overruling_of(maker, frame.name);
        frame.key = key_with_number(frame.build, (uint64_t)location->offset);
    }
    frame.passes = passes;
    frame.says_alloc = strstr(frame.name, "lloc");
    frame.is_main = strcmp(frame.name, "main") == 0;
    frame.starts_main = starts_with(frame.function, "__libc_start_main");
    judge(maker, &frame, &naming, module->path);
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
                               location->lines.count ? &location->lines.rows[i] : &unknown,
                               i < MOST_PASSING_LINES && location->passing >> i & 1);
    return frames;
}

static uint64_t engine_of(const struct stack *script)
{
    const struct stack *at = script;
    while (at && !at->frame->build)
        at = at->caller;
    return at && at != script ? at->frame->build : NO_ENGINE;
}

static bool is_unnamed_generated(const struct frame *frame)
{
    return frame->location && frame->location->module == NO_MODULE && !*frame->function;
}

static const struct stack *push(struct stack_maker *maker, const struct frame *frame,
                                const struct stack *caller, bool is_inlined)
{
    /* How many there are tells nothing, and depends on what has been compiled so far. */
    if (caller && is_unnamed_generated(frame) && is_unnamed_generated(caller->frame))
        return caller;
    if (caller && frame->is_main && frame_in_libc(caller->frame))
        caller = NULL;
    struct stack *stack = scratch_take(maker->scratch, 1, sizeof *stack);
    if (!stack)
        return NULL;
    *stack = (struct stack){.frame = frame, .caller = caller, .blamed = stack};
    stack->depth = caller ? caller->depth + !is_inlined : 1;
    stack->engine = caller ? caller->engine : 0;
    if (!stack->engine && frame->is_script && !frame->wrapper)
        maker->engine = stack->engine = engine_of(stack);
    /* What called the C library's start is no user of it. */
    if (frame->wrapper || frame_serves_scripts(frame, stack->engine))
        stack->blamed = caller && !frame->starts_main ? caller->blamed : NULL;
    stack->asker = caller && (frame->wrapper || frame->askers) ? caller->asker : frame->key;
    const struct stack *asker = stack_next_caller(stack);
    if (frame->askers && asker && asker->frame->askers != frame->askers)
        askers_add(frame->askers, key_with_number(asker->asker, asker->frame->key));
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
    maker->engine = 0;
    maker->latest_module = NULL;
    for (size_t at = 0; at < sites->nodes.count && !maker->scratch->exhausted; at++) {
        const struct node_row *node = &sites->nodes.rows[at];
        const struct location_row *location = &sites->locations.rows[node->location];
        stacks[at] = node->caller == NO_NODE ? NULL : stacks[node->caller];
        if (!frames[node->location])
            frames[node->location] = make_frames(maker, sites, location);
        const struct frame *inlined = frames[node->location];
        size_t count = inlined ? frame_count(location) : 0;
        for (size_t i = count; i-- > 0;)
            stacks[at] = push(maker, &inlined[i], stacks[at], i + 1 < count);
    }
    return stacks;
}

const struct stack *stack_standing_in(struct stack_maker *maker, const char *name)
{
    struct frame *frame = scratch_take(maker->scratch, 1, sizeof *frame);
    if (!frame)
        return NULL;
    *frame = (struct frame){
        .name = name, .function = "", .file = "", .module = name, .key = key_with_text(0, name)};
    return push(maker, frame, NULL, false);
}

const struct stack *stack_next_named(const struct stack *stack)
{
    const struct stack *named = stack;
    while (named && !*named->frame->function)
        named = stack_next_caller(named);
    return named && !frame_in_libc(named->frame) ? named : stack;
}
