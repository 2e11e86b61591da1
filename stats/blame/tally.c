#include "stats/blame/tally.h"

#include "stats/blame/runtimes.h"
#include "stats/sort.h"
#include "stats/text/schema.h"
#include "stats/text/site_summary.h"
#include "stats/wide.h"

struct tally_part {
    uint64_t key;              /* what it is added up under */
    const struct frame *frame; /* of that key */
    const char *pool;          /* or NULL */
    struct site site;
    int64_t bytes;
    int64_t error;
    bool estimated;
};

/* Of parts that lie side by side. */
struct tally_sum {
    LIST(struct tally_part) parts;
    int64_t bytes;
    int64_t live_bytes;
    int64_t allocations;
    wide variance;
    bool estimated;
};

bool tally_begin(struct tally *tally, size_t more_rows)
{
    const struct call_sites *sites = &tally->process->sites;
    size_t most_rows = sites->rows.count + sites->mapped_rows.count + more_rows;
    tally->maker.scratch = &tally->working;
    tally->stacks = process_stacks_make(&tally->maker, tally->process);
    return LIST_RESERVE(tally->parts, &tally->working, most_rows) &&
           LIST_RESERVE(tally->sums, &tally->working, most_rows) && !tally->working.exhausted;
}

void tally_end(struct tally *tally)
{
    stack_maker_release(&tally->maker);
    scratch_release(&tally->working);
}

void tally_clear(struct tally *tally, bool is_mapped)
{
    tally->parts.count = 0;
    tally->is_mapped = is_mapped;
}

void tally_add(struct tally *tally, const struct site_row *row, int64_t bytes, int64_t error)
{
    if (!bytes && !error)
        return;
    struct site site = site_of_row(&tally->stacks, row, tally->is_mapped);
    if (tally->own_only && site.full_stack == tally->stacks.inherited)
        return;
    const struct frame *frame = site.stack->frame;
    const char *pool = tally->is_mapped ? runtime_pool_for_summary(&site) : NULL;
    bool estimated = !site_is_exact_to(&site, site.blame_depth);
    tally->parts.rows[tally->parts.count++] =
        (struct tally_part){pool ? key_with_text(0, pool) : frame->key,
                            frame,
                            pool,
                            site,
                            bytes,
                            estimated ? error : 0,
                            estimated};
}

static int by_key(const void *a, const void *b)
{
    uint64_t first = ((const struct tally_part *)a)->key;
    uint64_t second = ((const struct tally_part *)b)->key;
    return (first > second) - (first < second);
}

/* Ties go as in a full ranking. */
static int by_size(const void *a, const void *b)
{
    const struct tally_sum *first = a;
    const struct tally_sum *second = b;
    int order =
        descending(larger(first->bytes, -first->bytes), larger(second->bytes, -second->bytes));
    order = order ? order : descending(first->live_bytes, second->live_bytes);
    order = order ? order : descending(first->allocations, second->allocations);
    const struct frame *one = first->parts.rows->frame;
    const struct frame *other = second->parts.rows->frame;
    order = order ? order : strcmp(one->name, other->name);
    return order ? order : descending(other->line, one->line);
}

/* The sum of the parts from `first` that share its key. */
static struct tally_sum sum_from(struct tally_part *first, const struct tally_part *end)
{
    struct tally_sum sum = {.parts.rows = first};
    for (struct tally_part *part = first; part < end && part->key == first->key; part++) {
        sum.parts.count++;
        sum.bytes += part->bytes;
        sum.live_bytes += part->site.row->cost.live_bytes;
        sum.allocations += part->site.row->cost.allocations;
        sum.variance += (wide)part->error * part->error;
        sum.estimated |= part->estimated;
    }
    return sum;
}

static void move_to_named_caller(struct tally_part *part)
{
    const struct stack *at = stack_next_named(part->site.stack);
    part->frame = at->frame;
    part->estimated = !site_is_exact_to(&part->site, site_depth_of(&part->site, at));
}

/* The line that has most of a holder. An offset alone says little, so its place is the named caller
 * that has most of it. */
static const char *place_of(const struct tally_sum *holder, struct scratch *scratch)
{
    bool is_named = *holder->parts.rows->frame->function;
    FOR_EACH (part, holder->parts) {
        if (!is_named)
            move_to_named_caller(part);
        part->key = is_named ? frame_line_key(part->frame) : part->frame->key;
    }
    LIST_SORT(holder->parts, by_key);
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
    const struct frame *frame = most.parts.rows->frame;
    return is_named ? frame_place_in(frame, scratch)
                    : place_under(frame->name, most.bytes, holder->bytes, most.estimated, scratch);
}

/* By the stack that has most. */
static const char *advice_for(const struct tally_sum *holder)
{
    const struct tally_part *most = holder->parts.rows;
    FOR_EACH (part, holder->parts)
        most = part->bytes > most->bytes ? part : most;
    return runtime_advice_for(&most->site);
}

holder_list tally_top(struct tally *tally, size_t most, enum tally_signs signs)
{
    holder_list top;
    if (!LIST_RESERVE(top, tally->results, most))
        return top;
    LIST_SORT(tally->parts, by_key);
    const struct tally_part *end = tally->parts.rows + tally->parts.count;
    int64_t whole = 0;
    tally->sums.count = 0;
    for (struct tally_part *part = tally->parts.rows; part < end;) {
        struct tally_sum sum = sum_from(part, end);
        whole += sum.bytes;
        part += sum.parts.count;
        if (sum.bytes > 0 || (sum.bytes < 0 && signs == EITHER_SIGN))
            tally->sums.rows[tally->sums.count++] = sum;
    }
    LIST_SORT(tally->sums, by_size);
    for (; top.count < most && top.count < tally->sums.count; top.count++) {
        const struct tally_sum *sum = &tally->sums.rows[top.count];
        const char *pool = sum->parts.rows->pool;
        const char *name = pool ? pool : sum->parts.rows->frame->name;
        top.rows[top.count] = (struct holder_row){
            .function = scratch_text(tally->results, name, SIZE_MAX),
            .place = pool ? "" : place_of(sum, tally->results),
            .bytes = sum->bytes,
            .error = square_root(sum->variance),
            .advice = advice_for(sum),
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
