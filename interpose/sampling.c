#include "interpose/sampling.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

void sampling_boot(void)
{
}
void sampling_start(struct record *record)
{
}
void sampling_adopt(struct thread *thread, uint64_t number)
{
    thread->sample_credit = INT64_MAX;
}
bool sampling_consider(struct thread *thread, void *block, size_t size, const void *frame)
{
    return false;
}
bool sampling_take(struct thread *thread, void *block, struct stamp stamp,
                   struct taken_sample *sample)
{
    return false;
}
void sampling_put_back(struct thread *thread, void *block, size_t size,
                       const struct taken_sample *sample)
{
}
void sampling_count_free(struct thread *thread, size_t size, const struct taken_sample *sample)
{
}
uint32_t sampling_stack(struct thread *thread, const void *frame)
{
    return NO_ROW;
}
void sampling_complete(struct process *process)
{
}
