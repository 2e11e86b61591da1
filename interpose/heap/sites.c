#include "interpose/heap/sites.h"

#include "interpose/platform/environment.h"
#include "stats/count/function_phases.h"
#include "stats/count/origins.h"
#include "stats/count/sightings.h"
#include "stats/sites/tree.h"

/* Recursion gives one near stack many heights. Past this many, the rest share a site. */
enum { MAX_HEIGHTS = 8, ANY_HEIGHT = 1, HEIGHT_COUNT = 2 };

static struct sites {
    struct call_tree tree;
    struct sightings sightings;
    /* Under the record's lock: by near stack and height, the first stack plus one. */
    struct number_map first_stacks;
} sites;

void sites_start(struct record *record)
{
    sites = (struct sites){.tree.record = record, .sightings = {record, .rows.is_private = true}};
}

void sites_adopt(struct thread *thread)
{
    known_callers_clear(&thread->callers);
    thread->latest_block = NULL;
    thread->takes_whole_stacks = false;
    if (thread->tracer)
        tracer_forget(thread->tracer);
}

static uint32_t extend(uint32_t caller, const struct return_point *point)
{
    const struct module *module = point->module;
    if (point->own)
        return caller;
    return call_tree_extend(&sites.tree, caller, module ? &module->file : NULL,
                            (int64_t)(point->address - (module ? module->segments.bias : 0)));
}

static inline bool has_tracer(struct thread *thread)
{
    if (unlikely(!thread->tracer) && shim_settings.stacks != STACKS_NONE)
        thread->tracer = tracer_create(extend, shim_settings.stacks == STACKS_ALL);
    return thread->tracer != NULL;
}

static inline uint32_t unless_spilled(uint32_t stack)
{
    if (likely(stack != SPILLED_STACK))
        return stack;
    record_note(own_record, SHORTFALL_SITES_SPILLED);
    return EMPTY_STACK;
}

void sites_sight(struct thread *thread, uint32_t stack)
{
    sightings_add(&sites.sightings, &thread->arena, stack);
}

uint32_t sites_take_stack(struct thread *thread, struct caller caller)
{
    if (shim_settings.stacks == STACKS_NONE)
        return EMPTY_STACK;
    if (!has_tracer(thread))
        return unless_spilled(SPILLED_STACK);
    const struct taken_stack *taken = tracer_take(thread->tracer, caller);
    sites_sight(thread, taken->outer_node);
    return unless_spilled(taken->node);
}

struct taken_stack sites_take_stack_with(struct tracer **tracer, struct own_stack *stack,
                                         struct caller caller)
{
    if (shim_settings.stacks == STACKS_NONE)
        return (struct taken_stack){.node = EMPTY_STACK};
    if (!*tracer)
        *tracer = tracer_create(extend, false);
    struct taken_stack taken = *tracer ? *tracer_take_in_turn(*tracer, stack, caller)
                                       : (struct taken_stack){.node = SPILLED_STACK};
    taken.node = unless_spilled(taken.node);
    return taken;
}

void sites_follow_phases(struct thread *thread, struct caller caller)
{
    forget_stale_callers(thread);
    const struct phase_nest *nest =
        has_tracer(thread) ? tracer_take(thread->tracer, caller)->nest : NULL;
    if (nest != thread->arena.scopes.nest)
        function_phases_move(&thread->arena, nest);
    if (unlikely(!thread->tracer || shared_read(&phase_marks_are_missing)))
        record_note(own_record, SHORTFALL_PHASES_UNKNOWN);
}

/* Then no more whole stacks are taken, which leaves room for the sites that are yet to come. */
static inline bool is_crowded(void)
{
    return ledger_is_fuller_than(own_record, 12) ||
           table_rows(own_record, TABLE_NODES) > MAX_NODES / 4 * 3;
}

static uint32_t cut_stack(const struct near_stack *near)
{
    uint32_t stack = EMPTY_STACK;
    record_note(own_record, SHORTFALL_STACKS_CUT);
    for (size_t i = near->frame_count; i-- > 0;)
        stack = extend(stack, near->points[i]);
    return unless_spilled(stack);
}

static uint64_t key_at_height(const struct near_stack *near, size_t height)
{
    uint64_t key = height;
    for (size_t i = 0; i < near->frame_count; i++)
        key = hash_fold(hash_fold(key, 0), (uintptr_t)near->points[i]);
    return key | 1;
}

/* Returns the stack that the site has by then. */
static uint32_t keep_first_stack(uint64_t key, uint64_t count_key, uint32_t stack)
{
    lock_take(&own_record->lock);
    uint64_t known = map_get(&sites.first_stacks, key);
    if (!known && map_put(&sites.first_stacks, key, stack + 1))
        map_put(&sites.first_stacks, count_key, map_get(&sites.first_stacks, count_key) + 1);
    lock_release(&own_record->lock);
    return known ? (uint32_t)known - 1 : stack;
}

static struct account *account_for_near_stack(struct thread *thread, struct caller caller,
                                              const struct near_stack *near, enum size_kind kind)
{
    struct birth_site site = {.exact_frames = near->is_whole ? 0 : near->frame_count,
                              .size_kind = (uint8_t)kind};
    uint64_t key =
        key_at_height(near, near->is_whole ? ANY_HEIGHT : near->height_bytes % HEIGHT_PERIOD_BYTES);
    uint64_t count_key = key_at_height(near, HEIGHT_COUNT);
    uint64_t known = map_get(&sites.first_stacks, key);
    if (!known && map_get(&sites.first_stacks, count_key) >= MAX_HEIGHTS)
        known = map_get(&sites.first_stacks, key = key_at_height(near, ANY_HEIGHT));
    bool was_walked = false;
    if (known) {
        site.stack = (uint32_t)known - 1;
    } else if (is_crowded()) {
        site = (struct birth_site){.stack = cut_stack(near), .size_kind = (uint8_t)kind};
    } else {
        uint32_t stack = sites_take_stack(thread, caller);
        site.stack = keep_first_stack(key, count_key, stack);
        was_walked = site.stack == stack;
    }
    return arena_account_for(&thread->arena, site, was_walked);
}

static void notify_threads(void)
{
    record_notify_threads(own_record);
}

static struct account *learn_caller(struct thread *thread, struct caller caller,
                                    enum size_kind kind)
{
    struct near_stack near = {0};
    struct account *account;
    if (has_tracer(thread)) {
        tracer_take_near(thread->tracer, caller, &near);
        account = account_for_near_stack(thread, caller, &near, kind);
    } else {
        struct birth_site nowhere = {.stack = sites_take_stack(thread, caller),
                                     .size_kind = (uint8_t)kind};
        account = arena_account_for(&thread->arena, nowhere, false);
    }
    /* The loader's calls are never known, since each tells that a library may have gone. */
    if (near.is_loaders) {
        modules_notice_unloads(notify_threads);
    } else if (account) {
        struct known_caller *known =
            known_callers_add(&thread->callers, caller, caller_context(thread, kind), &near);
        known->account = account;
        known->stamp = (first_origin + account->origin) << STAMP_ORIGIN_SHIFT;
    }
    return account;
}

static struct account *account_for_stack(struct thread *thread, struct taken_stack *stack,
                                         enum size_kind kind)
{
    if (stack->account && stack->context == caller_context(thread, kind))
        return stack->account;
    sites_sight(thread, stack->outer_node);
    struct birth_site site = {.stack = unless_spilled(stack->node), .size_kind = (uint8_t)kind};
    struct account *account = arena_account_for(&thread->arena, site, true);
    thread->takes_whole_stacks = !is_crowded();
    if (stack->is_loaders) {
        modules_notice_unloads(notify_threads);
    } else {
        stack->context = caller_context(thread, kind);
        stack->account = account;
    }
    return account;
}

struct search {
    struct thread *thread;
    struct caller caller;
    enum size_kind kind;
    struct account *account;
};

static bool wants_whole_stack(void)
{
    return shim_settings.stacks == STACKS_ALL && !is_crowded();
}

static void walk_for_account(void *context)
{
    struct search *search = context;
    struct thread *thread = search->thread;
    search->account =
        wants_whole_stack() && has_tracer(thread)
            ? account_for_stack(thread, tracer_take(thread->tracer, search->caller), search->kind)
            : learn_caller(thread, search->caller, search->kind);
}

struct account *sites_account_for(struct thread *thread, struct caller caller, enum size_kind kind)
{
    forget_stale_callers(thread);
    if (!wants_whole_stack() || !has_tracer(thread)) {
        const struct known_caller *known =
            known_callers_find(&thread->callers, caller, caller_context(thread, kind));
        if (known)
            return known->account;
    }
    struct search search = {thread, caller, kind, NULL};
    shim_call(thread, walk_for_account, &search);
    return search.account;
}
