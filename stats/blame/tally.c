#include "stats/blame/tally.h"

#include "stats/sort.h"
#include "stats/text/schema.h"
#include "stats/text/site_summary.h"
#include "stats/wide.h"

struct tally_part {
    const struct frame *frame; /* the one that it is added up under */
    struct site site;
    int64_t bytes;
    int64_t error;
    bool estimated;
};

/* Of parts that lie side by side. */
struct tally_sum {
    LIST(struct tally_part) parts;
    int64_t bytes;
    wide variance;
    bool estimated;
};

bool tally_begin(struct tally *tally, const struct process *process, size_t most_rows,
                 struct scratch *scratch)
{
    *tally = (struct tally){.process = process, .maker.scratch = scratch};
    tally->stacks = stacks_make(&tally->maker, &process->sites);
    tally->other = stack_standing_in(&tally->maker, "(" OTHER_NAME ")");
    return LIST_RESERVE(tally->parts, scratch, most_rows) &&
           LIST_RESERVE(tally->sums, scratch, most_rows) && !scratch->exhausted;
}

void tally_end(struct tally *tally)
{
    stack_maker_release(&tally->maker);
}

void tally_clear(struct tally *tally)
{
    tally->parts.count = 0;
}

void tally_add(struct tally *tally, const struct site_row *row, int64_t bytes, int64_t error)
{
    if (!bytes && !error)
        return;
    const struct stack *stack = row->node == NO_NODE ? tally->other : tally->stacks[row->node];
    struct site site = site_blamed(tally->process, row, stack);
    bool estimated = !site_is_exact_to(&site, site.blame_depth);
    tally->parts.rows[tally->parts.count++] =
        (struct tally_part){site.stack->frame, site, bytes, estimated ? error : 0, estimated};
}

static int by_function(const void *a, const void *b)
{
    uint64_t first = ((const struct tally_part *)a)->frame->key;
    uint64_t second = ((const struct tally_part *)b)->frame->key;
    return (first > second) - (first < second);
}

static int by_size(const void *a, const void *b)
{
    const struct tally_sum *first = a;
    const struct tally_sum *second = b;
    int order =
        descending(larger(first->bytes, -first->bytes), larger(second->bytes, -second->bytes));
    return order ? order : strcmp(first->parts.rows->frame->name, second->parts.rows->frame->name);
}

/* The sum of the parts from `first` that share its function. */
static struct tally_sum sum_from(struct tally_part *first, const struct tally_part *end)
{
    struct tally_sum sum = {.parts.rows = first};
    for (struct tally_part *part = first; part < end && by_function(part, first) == 0; part++) {
        sum.parts.count++;
        sum.bytes += part->bytes;
        sum.variance += (wide)part->error * part->error;
        sum.estimated |= part->estimated;
    }
    return sum;
}

/* Moves a part on to its nearest caller that has a name, if that is not the C runtime. */
static void move_to_named_caller(struct tally_part *part)
{
    const struct stack *at = part->site.stack;
    while (at && !*at->frame->function)
        at = at->caller ? at->caller->blamed : NULL;
    if (at && !frame_in_libc(at->frame)) {
        part->frame = at->frame;
        part->estimated = !site_is_exact_to(&part->site, site_depth_of(&part->site, at));
    }
}

/* An offset alone says little, so its place is the named caller that has most of it. */
static const char *place_under_caller(const struct tally_sum *holder, struct scratch *scratch)
{
    FOR_EACH (part, holder->parts)
        move_to_named_caller(part);
    LIST_SORT(holder->parts, by_function);
    const struct tally_part *end = holder->parts.rows + holder->parts.count;
    struct tally_sum most = {0};
    for (struct tally_part *part = holder->parts.rows; part < end;) {
        struct tally_sum sum = sum_from(part, end);
        if (*part->frame->function && sum.bytes && (!most.bytes || by_size(&sum, &most) < 0))
            most = sum;
        part += sum.parts.count;
    }
    if (!most.bytes)
        return "";
    return place_under(most.parts.rows->frame->name, most.bytes, holder->bytes, most.estimated,
                       scratch);
}

holder_list tally_top(struct tally *tally, size_t most)
{
    struct scratch *scratch = tally->maker.scratch;
    holder_list top;
    if (!LIST_RESERVE(top, scratch, most))
        return top;
    LIST_SORT(tally->parts, by_function);
    const struct tally_part *end = tally->parts.rows + tally->parts.count;
    int64_t whole = 0;
    tally->sums.count = 0;
    for (struct tally_part *part = tally->parts.rows; part < end;) {
        struct tally_sum sum = sum_from(part, end);
        whole += sum.bytes;
        part += sum.parts.count;
        if (sum.bytes)
            tally->sums.rows[tally->sums.count++] = sum;
    }
    LIST_SORT(tally->sums, by_size);
    for (; top.count < most && top.count < tally->sums.count; top.count++) {
        const struct tally_sum *sum = &tally->sums.rows[top.count];
        const struct frame *frame = sum->parts.rows->frame;
        top.rows[top.count] = (struct holder_row){
            .function = frame->name,
            .place = *frame->function ? frame->module : place_under_caller(sum, scratch),
            .bytes = sum->bytes,
            .error = square_root(sum->variance),
            .whole_bytes = whole,
            .estimated = sum->estimated,
        };
    }
    return top;
}

int64_t tally_sum_of(const struct tally *tally, size_t rank, size_t offset)
{
    int64_t sum = 0;
    FOR_EACH (part, tally->sums.rows[rank].parts)
        sum += figure_at(part->site.row, offset);
    return sum;
}
