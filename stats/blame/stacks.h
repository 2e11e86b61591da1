/* The stacks of a profile as frames, each with what is known of whether it is a wrapper. */
#pragma once

#include "stats/blame/frame.h"
#include "stats/host/number_map.h"
#include "stats/host/scratch.h"

enum { NO_ENGINE = 1 };

/* A frame and its callers, out to main. Stacks of one process share their outer parts. */
struct stack {
    const struct frame *frame;
    const struct stack *caller; /* or NULL */
    /* The first from here outwards that is not always a wrapper, and serves no script; or NULL. */
    const struct stack *blamed;
    uint64_t key; /* of all its frames' keys: merge on it to build a call tree */
    uint64_t key_with_lines;
    uint64_t asker; /* the key of the first frame from here outwards that cannot be a wrapper */
    /* Under the program's scripts: the build of the module that runs them, or NO_ENGINE. Else 0. */
    uint64_t engine;
    int64_t depth; /* in nodes of the profile, which inlined calls share */
};

/* Whether a script that calls the frame gets the blame in its place. */
static inline bool frame_serves_scripts(const struct frame *frame, uint64_t engine)
{
    return engine && !frame->is_script && !frame->is_holder &&
           (!frame->is_own || frame->build == engine);
}

/* The next caller that may be blamed, or NULL. */
static inline const struct stack *stack_next_caller(const struct stack *stack)
{
    return stack->caller ? stack->caller->blamed : NULL;
}

/* The first from here outwards that has a name, unless that is only the C runtime. */
const struct stack *stack_next_named(const struct stack *stack);

/* What the user has said of a function. */
enum overruling { AS_THE_RULES_SAY, ALWAYS_A_WRAPPER, NEVER_A_WRAPPER };

/* Set `scratch`, which gets all results, and use nothing of them once it is exhausted. */
struct stack_maker {
    struct scratch *scratch;
    enum overruling (*overrule)(const char *name, const void *overrulings); /* or NULL */
    const void *overrulings;
    uint64_t engine;           /* of the latest stacks, if some have one */
    struct number_map namings; /* by a hash of the full name */
    struct number_map sources; /* likewise of a path */
    struct number_map askers;  /* by function */
    const struct module_row *latest_module;
    uint64_t latest_build;
};

void stack_maker_release(struct stack_maker *maker);

/* Returns the stack of each node. */
const struct stack **stacks_make(struct stack_maker *maker, const struct call_sites *sites);

/* A stack of one frame, for blocks that have none. */
const struct stack *stack_standing_in(struct stack_maker *maker, const char *name);
