/* A walk is decided by the registers that it starts from and the words of the stack that it reads.
 * So a frame that was walked before, with the same registers, has the same callers if those words
 * are unchanged. Comparing them is several times cheaper than walking and naming the frames. */
#include "interpose/stacks/trace.h"

#include "interpose/stacks/far_nest.h"
#include "stats/host/pages.h"
#include "stats/host/sys.h"

#include <string.h>

enum {
    BUCKET_BITS = 12,
    MAX_CANDIDATES = 4,
    MAX_PROBES = 16,
    MAX_KNOWN_FRAMES = 8192,
    MAX_WITNESSES = 32768,
    WITNESSES_PER_FRAME = 3,
};

/* A word that a walk depended on. */
struct witness {
    const uintptr_t *slot;
    uintptr_t value;
};

/* A frame whose callers are known. */
struct known_frame {
    struct registers at;
    struct known_frame *older; /* in its bucket */
    struct taken_stack stack;
    uint16_t witnesses_start; /* they run from the outermost inwards */
    uint16_t witnesses_end;
    uint16_t depth;
    bool needs_bp; /* else the frame pointer is just a variable, and may differ */
    bool is_in_loader;
};

struct tracer {
    extend_stack extend;
    bool remembers;
    struct walk walk;
    uint16_t frame_count;
    uint16_t witness_count;
    struct taken_stack unremembered;
    struct step steps[MAX_FRAMES];
    /* Mapped only if it remembers. */
    struct known_frame *buckets[1 << BUCKET_BITS];
    struct known_frame *innermost[1 << BUCKET_BITS]; /* see search_innermost */
    struct known_frame frames[MAX_KNOWN_FRAMES];
    struct witness witnesses[MAX_WITNESSES];
};

static const struct known_frame no_caller;

struct tracer *tracer_create(extend_stack extend, bool remembers)
{
    struct tracer *tracer =
        pages_map(remembers ? sizeof *tracer : offsetof(struct tracer, buckets));
    if (tracer) {
        tracer->extend = extend;
        tracer->remembers = remembers;
    }
    return tracer;
}

void tracer_forget_frames(struct tracer *tracer)
{
    if (tracer->frame_count) {
        memset(tracer->buckets, 0, sizeof tracer->buckets);
        memset(tracer->innermost, 0, sizeof tracer->innermost);
    }
    tracer->frame_count = tracer->witness_count = 0;
}

void tracer_forget(struct tracer *tracer)
{
    tracer->walk.stack = (struct own_stack){0};
    tracer_forget_frames(tracer);
}

static uint64_t key_of(const struct registers *at)
{
    return at->address + (at->sp << 20);
}

static struct known_frame **bucket_of(struct tracer *tracer, const struct registers *at)
{
    return &tracer->buckets[hash_bits(key_of(at), BUCKET_BITS)];
}

static inline bool is_at(const struct known_frame *frame, const struct registers *at)
{
    return frame->at.sp == at->sp && frame->at.address == at->address;
}

static inline uintptr_t change_in(const struct witness *witness)
{
    return *witness->slot ^ witness->value;
}

/* The first word that has changed, or NULL. All of them lie in the thread's own stack. */
static inline const uintptr_t *first_change(const struct tracer *tracer,
                                            const struct known_frame *frame)
{
    const struct witness *outermost = &tracer->witnesses[frame->witnesses_start];
    const struct witness *end = &tracer->witnesses[frame->witnesses_end];
    while (end - outermost >= 4 && likely(!(change_in(&end[-1]) | change_in(&end[-2]) |
                                            change_in(&end[-3]) | change_in(&end[-4]))))
        end -= 4;
    for (; end > outermost; end--)
        if (unlikely(change_in(&end[-1])))
            return end[-1].slot;
    return NULL;
}

/* Frames below `*changed_at` were remembered together with one that has just failed to match, so
 * the walk does not try them. That keeps it linear. */
static struct known_frame *recognise(struct tracer *tracer, const struct registers *at,
                                     uintptr_t *changed_at)
{
    struct known_frame *frame = *bucket_of(tracer, at);
    for (int tried = 0; frame && tried < MAX_CANDIDATES; tried++, frame = frame->older) {
        if (!is_at(frame, at) || (frame->needs_bp && frame->at.bp != at->bp))
            continue;
        const uintptr_t *change = first_change(tracer, frame);
        if (!change)
            return frame;
        if ((uintptr_t)change > *changed_at)
            *changed_at = (uintptr_t)change;
    }
    return NULL;
}

static void add_witness(struct tracer *tracer, const uintptr_t *slot)
{
    if (slot)
        tracer->witnesses[tracer->witness_count++] = (struct witness){slot, *slot};
}

static inline const struct phase_nest *nest_within(const struct phase_nest *outer,
                                                   const struct return_point *point)
{
    return unlikely(point->marks) ? nest_enter(outer, point->marks) : outer;
}

/* The caller's witnesses are the last in the array, from `witnesses_start` on. */
static struct known_frame *remember(struct tracer *tracer, const struct step *step,
                                    const struct known_frame *caller, uint16_t witnesses_start)
{
    const struct return_point *point = step->point;
    add_witness(tracer, caller->needs_bp ? step->bp_slot : NULL);
    add_witness(tracer, step->sp_slot);
    add_witness(tracer, step->address_slot);
    module_watch(point->module, point->address - 1);
    bool is_in_loader = module_is_loader(point->module);

    struct known_frame **bucket = bucket_of(tracer, &step->at);
    struct known_frame *frame = &tracer->frames[tracer->frame_count++];
    *frame = (struct known_frame){
        .at = step->at,
        .older = *bucket,
        .stack = {.node = tracer->extend(caller->stack.node, point),
                  .is_loaders = is_in_loader || caller->is_in_loader,
                  .nest = nest_within(caller->stack.nest, point)},
        .witnesses_start = witnesses_start,
        .witnesses_end = tracer->witness_count,
        .depth = (uint16_t)(caller->depth + 1),
        .needs_bp = point->rule.base_is_bp || (caller->needs_bp && !step->bp_slot),
        .is_in_loader = is_in_loader,
    };
    frame->stack.outer_node =
        frame->depth <= SIGHTED_FRAMES ? frame->stack.node : caller->stack.outer_node;
    *bucket = frame;
    return frame;
}

/* Copying the caller's witnesses keeps each frame's in one run, which is the quickest to check. */
static struct known_frame *remember_steps(struct tracer *tracer, size_t count,
                                          const struct known_frame *caller)
{
    uint16_t start = tracer->witness_count;
    size_t inherited = (size_t)(caller->witnesses_end - caller->witnesses_start);
    memcpy(&tracer->witnesses[start], &tracer->witnesses[caller->witnesses_start],
           inherited * sizeof(struct witness));
    tracer->witness_count = (uint16_t)(start + inherited);
    while (--count > 0)
        caller = remember(tracer, &tracer->steps[count], caller, start);
    return remember(tracer, tracer->steps, caller, start);
}

/* Names the first `count` steps, which `caller` called. Only a whole stack is remembered; for any
 * other it returns NULL, and fills in tracer->unremembered. */
static struct known_frame *name_steps(struct tracer *tracer, size_t count,
                                      const struct known_frame *caller, bool whole)
{
    if (whole && tracer->remembers && !tracer->walk.strayed)
        return remember_steps(tracer, count, caller);
    struct taken_stack *stack = &tracer->unremembered;
    *stack = (struct taken_stack){.node = caller->stack.node,
                                  .outer_node = caller->stack.outer_node,
                                  .nest = caller->stack.nest};
    for (size_t i = 0; i < lower(count, LOADER_FRAMES); i++)
        stack->is_loaders |= module_is_loader(tracer->steps[i].point->module);
    for (size_t i = points_find_marks ? count : 0; i-- > 0;)
        stack->nest = nest_within(stack->nest, tracer->steps[i].point);
    uint32_t node = stack->node;
    for (size_t depth = caller->depth; depth < SIGHTED_FRAMES && count > 0; depth++)
        stack->outer_node = node = tracer->extend(node, tracer->steps[--count].point);
    while (count > 0)
        node = tracer->extend(node, tracer->steps[--count].point);
    stack->node = node;
    return NULL;
}

/* For a stack with more frames than are kept. */
static COLD struct known_frame *name_cut_steps(struct tracer *tracer)
{
    struct known_frame beyond = {0};
    if (points_find_marks)
        beyond.stack.nest = nest_beyond(&tracer->walk, tracer->steps[MAX_FRAMES - 1]);
    return name_steps(tracer, MAX_FRAMES, &beyond, false);
}

/* Does not try to recognise frames below `changed_at`. */
static struct known_frame *walk(struct tracer *tracer, struct registers at, uintptr_t changed_at)
{
    walk_begin(&tracer->walk, at);
    if (tracer->frame_count > MAX_KNOWN_FRAMES - MAX_FRAMES ||
        tracer->witness_count > MAX_WITNESSES - WITNESSES_PER_FRAME * MAX_FRAMES)
        tracer_forget_frames(tracer);

    for (size_t count = 1;; count++) {
        struct step *step = &tracer->steps[count - 1];
        *step = (struct step){.at = at, .point = point_at(at.address)};
        if (step->point->rule.kind == RULE_END)
            return name_steps(tracer, count, &no_caller, true);
        if (count == MAX_FRAMES)
            return name_cut_steps(tracer);
        /* Where a guess fails, the stack is as whole as it can be. */
        if (!walk_follow(&tracer->walk, step, &at))
            return name_steps(tracer, count, &no_caller, step->point->rule.kind == RULE_GUESS);
        if (at.sp <= changed_at)
            continue;
        const struct known_frame *known = recognise(tracer, &at, &changed_at);
        if (known && count + known->depth <= MAX_FRAMES)
            return name_steps(tracer, count, known, true);
        if (known)
            changed_at = UINTPTR_MAX;
    }
}

/* `place` is where the search of tracer->innermost ended, or NULL. */
static __attribute__((noinline)) struct taken_stack *
take_anew(struct tracer *tracer, struct caller caller, struct known_frame **place)
{
    struct registers at = registers_of(caller);
    uintptr_t changed_at = tracer->remembers ? 0 : UINTPTR_MAX;
    struct known_frame *frame = tracer->remembers ? recognise(tracer, &at, &changed_at) : NULL;
    if (!frame && !(frame = walk(tracer, at, changed_at)))
        return &tracer->unremembered;
    if (place)
        *place = frame;
    return &frame->stack;
}

/* Many stacks share their innermost frame, behind a wrapper. The first word in which one differs
 * says where to look next. */
static inline __attribute__((always_inline)) struct taken_stack *
search_innermost(struct tracer *tracer, struct caller caller, struct known_frame ***place)
{
    struct registers at = registers_of(caller);
    uint64_t key = key_of(&at);
    for (int probes = tracer->remembers ? MAX_PROBES : 0; probes > 0; probes--) {
        *place = &tracer->innermost[hash_bits(key, BUCKET_BITS)];
        struct known_frame *frame = **place;
        if (unlikely(!frame || !is_at(frame, &at)))
            break;
        const uintptr_t *change =
            frame->needs_bp && frame->at.bp != at.bp ? &caller.bp : first_change(tracer, frame);
        if (likely(!change))
            return &frame->stack;
        key = 31 * key + *change;
    }
    return NULL;
}

struct taken_stack *tracer_recall(struct tracer *tracer, struct caller caller)
{
    struct known_frame **place;
    return search_innermost(tracer, caller, &place);
}

struct taken_stack *tracer_take(struct tracer *tracer, struct caller caller)
{
    struct known_frame **place = NULL;
    struct taken_stack *stack = search_innermost(tracer, caller, &place);
    return stack ? stack : take_anew(tracer, caller, place);
}

struct taken_stack *tracer_take_in_turn(struct tracer *tracer, struct own_stack *stack,
                                        struct caller caller)
{
    tracer->walk.stack = *stack;
    struct taken_stack *taken = tracer_take(tracer, caller);
    *stack = tracer->walk.stack;
    return taken;
}

void tracer_take_near(struct tracer *tracer, struct caller caller, struct near_stack *near)
{
    near_stack_take(&tracer->walk, caller, near);
}
