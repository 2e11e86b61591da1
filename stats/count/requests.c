#include "stats/count/requests.h"

#include "stats/count/epochs.h"
#include "stats/count/history.h"
#include "stats/count/ledger.h"
#include "stats/record/names.h"

void request_make(struct record_header *header, enum request_kind kind, const char *name,
                  int64_t time_ns)
{
    struct request_queue *queue = &header->requests[kind];
    struct request *request = &queue->slots[(uint64_t)shared_read(&queue->made) % REQUEST_SLOTS];
    request->time_ns = time_ns;
    name_copy(request->name, sizeof request->name, name);
    shared_add(&queue->made, 1);
    shared_add(&header->generation, 1);
}

static void switch_outside_phase(struct record *record, const char *name, int64_t time_ns)
{
    struct tally totals = ledger_totals(record);
    struct moment now = ledger_observe(record, &totals, time_ns);
    phase_end(record, OWNER_OUTSIDE, now);
    if (*name &&
        !phase_begin(record, name_intern_locked(record, TABLE_PHASES, name), OWNER_OUTSIDE, now))
        record_note(record, SHORTFALL_NESTED_TOO_DEEP);
}

/* An idle process may be asked more often than the queue holds. The phases that were overwritten
 * saw no call; the epochs too, but for the first, and their numbers stay taken. */
static void skip_overwritten(struct record *record, enum request_kind kind)
{
    struct request_queue *queue = &record->header->requests[kind];
    int64_t lost = shared_read(&queue->made) - queue->taken - REQUEST_SLOTS;
    if (lost <= 0)
        return;
    shared_add(&queue->taken, lost);
    if (kind == REQUEST_SNAPSHOT) {
        epoch_close(record, "", queue->slots[queue->taken % REQUEST_SLOTS].time_ns);
        shared_add(&record->header->history.epoch, lost - 1);
    }
}

static const struct request *next_request(const struct request_queue *queue)
{
    return queue->taken < shared_read(&queue->made) ? &queue->slots[queue->taken % REQUEST_SLOTS]
                                                    : NULL;
}

void requests_apply(struct record *record)
{
    struct request_queue *queues = record->header->requests;
    skip_overwritten(record, REQUEST_PHASE);
    skip_overwritten(record, REQUEST_SNAPSHOT);
    for (;;) {
        const struct request *phase = next_request(&queues[REQUEST_PHASE]);
        const struct request *snapshot = next_request(&queues[REQUEST_SNAPSHOT]);
        if (!phase && !snapshot)
            return;
        bool phase_first = phase && (!snapshot || phase->time_ns <= snapshot->time_ns);
        struct request request = phase_first ? *phase : *snapshot;
        request.name[NAME_BYTES - 1] = '\0';
        if (phase_first)
            switch_outside_phase(record, request.name, request.time_ns);
        else
            epoch_close(record, request.name, request.time_ns);
        shared_add(&queues[phase_first ? REQUEST_PHASE : REQUEST_SNAPSHOT].taken, 1);
    }
}
