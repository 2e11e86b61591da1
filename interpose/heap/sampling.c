#include "interpose/heap/sampling.h"

#include "interpose/heap/ages.h"
#include "interpose/heap/sites.h"
#include "interpose/platform/environment.h"
#include "stats/sites/shares.h"

#define NEVER_BYTES (INT64_MAX / 2)

/* With every stack taken, samples serve only as sightings. */
enum { SIGHTING_MEAN_BYTES = 40 * KIB };

static struct shares shares;

void sampling_start(struct record *record)
{
    shares = (struct shares){.samples.record = record};
}

static int64_t draw_distance(struct thread *thread)
{
    struct sampler *sampler = &thread->sampler;
    if (shim_settings.stacks == STACKS_ALL)
        return sampler_draw(sampler, SIGHTING_MEAN_BYTES);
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
    if (shim_settings.stacks != STACKS_NONE)
        arena_sample_after(&thread->arena, draw_distance(thread));
    else
        arena_sample_after(&thread->arena, NEVER_BYTES);
}

static __attribute__((noinline)) bool take_sample(struct thread *thread, const void *block,
                                                  size_t size, uint32_t number,
                                                  struct caller caller)
{
    const struct origin *origin = origin_at(own_record, number);
    struct sample sample = {.born_ns = ages_now_ns(thread),
                            .weight = sampler_weigh(&thread->sampler, (int64_t)size)};
    /* The next distance starts behind this block. */
    arena_sample_after(&thread->arena, (int64_t)size + draw_distance(thread));
    struct sampled_block sampled = {(uintptr_t)block, (int64_t)size, origin->site.stack,
                                    origin->site.stack, origin->phase};
    /* The second half of the table is for the sites' own stacks. */
    if (origin->site.exact_frames && table_rows(own_record, TABLE_SHARES) < MAX_SHARES / 2)
        sampled.stack = sites_take_stack(thread, caller);
    else if (origin->site.exact_frames)
        record_note(own_record, SHORTFALL_SAMPLES_DROPPED);
    else
        sites_sight(thread, sampled.stack);
    if (shares_add(&shares, &sampled, &sample))
        return true;
    record_note(own_record, SHORTFALL_SAMPLES_DROPPED);
    return false;
}

bool sampling_consider(struct thread *thread, const void *block, size_t size, uint32_t number,
                       struct caller caller)
{
    int64_t left_bytes = arena_bytes_to_sample(&thread->arena) - sampler_span((int64_t)size);
    if (left_bytes <= 0 && shim_settings.stacks != STACKS_ALL)
        return take_sample(thread, block, size, number, caller);
    if (left_bytes <= 0) {
        sites_take_stack(thread, caller);
        left_bytes = draw_distance(thread);
    }
    arena_sample_after(&thread->arena, (int64_t)size + left_bytes);
    return false;
}

bool sampling_take(const void *block, struct sample *sample)
{
    return samples_take(&shares.samples, (uintptr_t)block, sample);
}

void sampling_put_back(const void *block, const struct sample *sample)
{
    if (!samples_put(&shares.samples, (uintptr_t)block, sample))
        record_note(own_record, SHORTFALL_SAMPLES_DROPPED);
}

void sampling_count_free(struct thread *thread, const struct sample *sample,
                         struct freed_block block)
{
    bool is_short_lived = ages_count_death(thread, sample->born_ns, sample->weight);
    if (arena_is_at_new_high(&thread->arena))
        arena_note_high(&thread->arena);
    shares_add_free(&shares, sample,
                    (struct death){(int64_t)block.size, is_short_lived, block.is_latest});
}
