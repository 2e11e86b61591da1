#include "interpose/heap/sampling.h"

#include "interpose/heap/blocks.h"
#include "interpose/heap/sites.h"
#include "interpose/heap/stamp_table.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/cpu.h"
#include "interpose/platform/environment.h"
#include "stats/read/collect.h"
#include "stats/sites/lifetimes.h"
#include "stats/sites/shares.h"

#define NEVER_BYTES (INT64_MAX / 2)

static struct shares shares;

static bool takes_all(void)
{
    return shim_settings.stacks == STACKS_ALL;
}

void sampling_start(struct record *record)
{
    shares = (struct shares){.samples.record = record};
}

static int64_t draw_distance(struct thread *thread)
{
    struct sampler *sampler = &thread->sampler;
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
    sampler_seed(&thread->sampler, number);
    thread->clock_ticks = 0;
    if (shim_settings.stacks == STACKS_SAMPLED)
        arena_sample_after(&thread->arena, draw_distance(thread));
    else
        arena_sample_after(&thread->arena, takes_all() ? 0 : NEVER_BYTES);
}

static inline int64_t now_ns(struct thread *thread)
{
    uint64_t ticks = cpu_ticks();
    if (unlikely(ticks - thread->clock_ticks > CPU_TICKS_IN_A_MOMENT)) {
        thread->clock_ticks = ticks;
        thread->clock_ns = clock_now_ns();
    }
    return thread->clock_ns;
}

static __attribute__((noinline)) bool
take_sample(struct thread *thread, const struct new_block *block, struct caller caller)
{
    const struct origin *origin = origin_at(own_record, block->origin);
    struct sample sample = {.born_ns = now_ns(thread),
                            .weight = sampler_weigh(&thread->sampler, (int64_t)block->size)};
    /* The next distance starts behind this block. */
    arena_sample_after(&thread->arena, (int64_t)block->size + draw_distance(thread));
    struct sampled_block sampled = {(uintptr_t)block->address, (int64_t)block->size,
                                    origin->site.stack, origin->site.stack, origin->phase};
    /* The second half of the table is for the sites' own stacks. */
    if (origin->site.exact_frames && table_rows(own_record, TABLE_SHARES) < MAX_SHARES / 2)
        sampled.stack = sites_take_stack(thread, caller);
    else if (origin->site.exact_frames)
        record_note(own_record, SHORTFALL_SAMPLES_DROPPED);
    if (shares_add(&shares, &sampled, &sample))
        return true;
    record_note(own_record, SHORTFALL_SAMPLES_DROPPED);
    return false;
}

bool sampling_consider(struct thread *thread, const struct new_block *block, struct caller caller)
{
    if (takes_all()) {
        *stamp_birth_ns(block->stamp) = now_ns(thread);
        return true;
    }
    int64_t left_bytes = arena_bytes_to_sample(&thread->arena) - sampler_span((int64_t)block->size);
    if (left_bytes <= 0)
        return take_sample(thread, block, caller);
    arena_sample_after(&thread->arena, (int64_t)block->size + left_bytes);
    return false;
}

bool sampling_take(const void *block, const stamp_word *stamp, size_t size, struct sample *sample)
{
    if (!takes_all())
        return samples_take(&shares.samples, (uintptr_t)block, sample);
    *sample = (struct sample){.born_ns = *stamp_birth_ns(stamp), .weight = {1, (int64_t)size}};
    return true;
}

void sampling_put_back(const void *block, const struct sample *sample)
{
    if (!takes_all() && !samples_put(&shares.samples, (uintptr_t)block, sample))
        record_note(own_record, SHORTFALL_SAMPLES_DROPPED);
}

void sampling_count_free(struct thread *thread, const struct sample *sample,
                         struct freed_block block)
{
    int64_t age_ns = now_ns(thread) - sample->born_ns;
    struct amount *freed = &thread->arena.stored->counts.freed_by_age[lifetime_bucket_of(age_ns)];
    freed->blocks += sample->weight.blocks;
    freed->bytes += sample->weight.bytes;
    if (!takes_all())
        shares_add_free(
            &shares, sample,
            (struct death){(int64_t)block.size, age_ns <= SHORT_LIFE_NS, block.is_latest});
    else if (age_ns > SHORT_LIFE_NS)
        threads_add(&origin_at(own_record, block.origin)->long_lived_bytes, (int64_t)block.size);
}

static void add_live_block(void *process, uintptr_t address, struct stamp stamp)
{
    struct stamp_place place;
    struct sample sample;
    if (stamp.origin >= first_origin && stamp_find((void *)address, &place) &&
        sampling_take((void *)address, place.word, stamp.size, &sample))
        lifetimes_add_live(process, &sample);
}

void sampling_complete(struct process *process)
{
    if (takes_all())
        blocks_visit_all(add_live_block, process);
}
