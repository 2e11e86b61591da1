#include "interpose/heap/sampling.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/blocks.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/cpu.h"
#include "interpose/platform/environment.h"
#include "interpose/stacks/trace.h"
#include "stats/count/counting.h"
#include "stats/host/pages.h"
#include "stats/read/collect.h"
#include "stats/sites/births.h"
#include "stats/sites/book.h"
#include "stats/sites/samples.h"

#define NEVER_BYTES (INT64_MAX / 2)

struct thread_sampling {
    struct tracer *tracer; /* NULL until the first stack */
    struct lane lane;
    struct sampler sampler;
    uint64_t clock_ticks;
    int64_t clock_ns;
    const void *latest_block;   /* that it sampled */
    int64_t latest_allocations; /* the thread's count, with that block */
};

static struct tables {
    struct call_tree tree;
    struct site_book book;
    struct samples samples; /* of the live blocks; or, with all stacks, */
    struct births births;
} tables;

static bool takes_all(void)
{
    return shim_settings.stacks == STACKS_ALL;
}

void sampling_boot(void)
{
    if (shim_settings.stacks != STACKS_NONE)
        points_boot();
}

void sampling_start(struct record *record)
{
    tables =
        (struct tables){.tree.record = record, .book.record = record, .samples.record = record};
}

static int64_t draw_distance(struct thread *thread)
{
    struct sampler *sampler = &thread->sampling->sampler;
    struct record_header *header = thread->arena.record->header;
    /* The recorded peak catches up with the present at times that depend on the clock. */
    int64_t peak_bytes =
        larger(shared_read(&header->footprint.peak_bytes), arena_sees_bytes(&thread->arena));
    int64_t mean_bytes = shim_settings.sample_bytes
                             ? smaller(shim_settings.sample_bytes, MAX_MEAN_BYTES)
                             : sampler_adapted_mean(sampler, peak_bytes);
    threads_raise(&header->sample_bytes, mean_bytes);
    return sampler_draw(sampler, mean_bytes);
}

void sampling_adopt(struct thread *thread, uint64_t number)
{
    struct lane lane;
    arena_sample_after(&thread->arena, NEVER_BYTES);
    if (shim_settings.stacks == STACKS_NONE)
        return;
    struct thread_sampling *own = thread->sampling ? thread->sampling : pages_map(sizeof *own);
    if (!own || !site_book_lane(&tables.book, thread->arena.row, &lane)) {
        pages_unmap(own, sizeof *own);
        thread->sampling = NULL;
        record_note(thread->arena.record, SHORTFALL_SITES_SPILLED);
        return;
    }
    *own = (struct thread_sampling){.tracer = own->tracer, .lane = lane};
    thread->sampling = own;
    if (own->tracer)
        tracer_forget(own->tracer);
    sampler_seed(&own->sampler, number);
    arena_sample_after(&thread->arena, takes_all() ? 0 : draw_distance(thread));
}

static uint32_t extend(uint32_t caller, const struct return_point *point)
{
    const struct module *module = point->module;
    if (point->own)
        return caller;
    return call_tree_extend(&tables.tree, caller, module ? &module->file : NULL,
                            module ? (int64_t)(point->address - module->segments.bias) : 0);
}

static inline uint32_t take_stack(struct thread_sampling *own, const void *frame)
{
    if (unlikely(!own->tracer) && !(own->tracer = tracer_create(extend, takes_all())))
        return SPILLED_STACK;
    return tracer_take(own->tracer, frame);
}

uint32_t sampling_stack(struct thread *thread, const void *frame)
{
    uint32_t stack = thread->sampling ? take_stack(thread->sampling, frame) : EMPTY_STACK;
    return stack == EMPTY_STACK || stack == SPILLED_STACK ? NO_ROW : stack - 1;
}

static inline int64_t now_ns(struct thread_sampling *own)
{
    uint64_t ticks = cpu_ticks();
    if (unlikely(ticks - own->clock_ticks > CPU_TICKS_IN_A_MOMENT)) {
        own->clock_ticks = ticks;
        own->clock_ns = clock_now_ns();
    }
    return own->clock_ns;
}

static size_t room_for(size_t size)
{
    bool has_class = allocator.is_cached && size - 1 < SMALL_MAX_BYTES;
    return has_class ? small_class_bytes[small_class_of(size)] : size;
}

static inline bool attach(void *block, size_t size, const struct sample *sample)
{
    if (!takes_all())
        return samples_put(&tables.samples, (uintptr_t)block, sample);
    return births_put(&tables.births, (uintptr_t)block, room_for(size), sample);
}

static inline __attribute__((always_inline)) bool sample_block(struct thread *thread, void *block,
                                                               size_t size, const void *frame,
                                                               struct weight weight)
{
    struct thread_sampling *own = thread->sampling;
    uint32_t stack = take_stack(own, frame);
    struct sample sample = {
        .site = site_book_find(&tables.book, stack, thread->arena.place.phase, own->lane.number),
        .born_ns = now_ns(own),
        .weight = weight,
    };
    if (unlikely(sample.site == NO_ROW || !attach(block, size, &sample))) {
        record_note(thread->arena.record, SHORTFALL_SITES_SPILLED);
        return false;
    }
    site_book_allocation(&tables.book, &sample, (int64_t)size);
    own->latest_block = block;
    own->latest_allocations = arena_tally(&thread->arena).allocations + 1;
    return true;
}

/* Out of line, so that taking all stacks is compiled for blocks that stand for themselves. */
static __attribute__((noinline)) bool end_distance(struct thread *thread, void *block, size_t size,
                                                   const void *frame)
{
    struct weight weight = sampler_weigh(&thread->sampling->sampler, (int64_t)size);
    /* The next distance starts behind this block. */
    arena_sample_after(&thread->arena, (int64_t)size + draw_distance(thread));
    return sample_block(thread, block, size, frame, weight);
}

bool sampling_consider(struct thread *thread, void *block, size_t size, const void *frame)
{
    if (unlikely(!thread->sampling))
        return false;
    if (likely(takes_all()))
        return sample_block(thread, block, size, frame, (struct weight){1, (int64_t)size});
    int64_t left_bytes = arena_bytes_to_sample(&thread->arena) - sampler_span((int64_t)size);
    if (left_bytes <= 0)
        return end_distance(thread, block, size, frame);
    arena_sample_after(&thread->arena, (int64_t)size + left_bytes);
    return false;
}

static bool has_sample(struct stamp stamp)
{
    return stamp.sampled && stamp.origin >= first_origin;
}

static bool take_sample(struct thread *thread, void *block, struct stamp stamp, size_t room_bytes,
                        struct taken_sample *taken)
{
    const struct thread_sampling *own = thread->sampling;
    if (!has_sample(stamp) || !own)
        return false;
    taken->temporary = block == own->latest_block &&
                       own->latest_allocations == arena_tally(&thread->arena).allocations;
    if (!takes_all())
        return samples_take(&tables.samples, (uintptr_t)block, &taken->sample);
    return births_get(&tables.births, (uintptr_t)block, room_bytes, stamp.size, &taken->sample);
}

bool sampling_take(struct thread *thread, void *block, struct stamp stamp,
                   struct taken_sample *taken)
{
    return take_sample(thread, block, stamp, room_for(stamp.size), taken);
}

void sampling_put_back(struct thread *thread, void *block, size_t size,
                       const struct taken_sample *taken)
{
    if (!attach(block, size, &taken->sample))
        record_note(thread->arena.record, SHORTFALL_SITES_SPILLED);
}

void sampling_count_free(struct thread *thread, size_t size, const struct taken_sample *taken)
{
    struct thread_sampling *own = thread->sampling;
    site_book_free(&tables.book, &own->lane, &taken->sample,
                   (struct death){.block_bytes = (int64_t)size,
                                  .time_ns = now_ns(own),
                                  .temporary = taken->temporary});
}

__attribute__((flatten)) void sampling_end(struct thread *thread, void *block, struct stamp stamp,
                                           size_t size_class)
{
    struct taken_sample taken;
    if (take_sample(thread, block, stamp, small_class_bytes[size_class], &taken))
        sampling_count_free(thread, stamp.size, &taken);
}

static bool find_birth(uintptr_t address, struct stamp stamp, struct sample *sample)
{
    return has_sample(stamp) &&
           births_get(&tables.births, address, room_for(stamp.size), stamp.size, sample);
}

uint32_t sampling_site_of(uintptr_t address, struct stamp stamp)
{
    struct sample sample;
    return find_birth(address, stamp, &sample) ? sample.site : NO_ROW;
}

static void add_live_block(void *process, uintptr_t address, struct stamp stamp)
{
    struct sample sample;
    if (find_birth(address, stamp, &sample))
        lifetimes_add_live(process, &sample);
}

void sampling_complete(struct process *process)
{
    if (takes_all())
        blocks_visit_all(add_live_block, process);
}
