#include "interpose/stacks/far_nest.h"

#include "stats/record/site_rows.h"

/* Different marks, from the outermost inwards. */
struct mark_list {
    const struct phase_mark *marks[MAX_NEST_DEPTH];
    size_t count;
};

static void put_outermost(struct mark_list *list, const struct phase_mark *mark)
{
    size_t at = 0;
    while (at < list->count && list->marks[at] != mark)
        at++;
    list->count += at == list->count && at < MAX_NEST_DEPTH;
    for (at = lower(at, MAX_NEST_DEPTH - 1); at > 0; at--)
        list->marks[at] = list->marks[at - 1];
    list->marks[0] = mark;
}

const struct phase_nest *nest_beyond(struct walk *walk, struct step step)
{
    struct mark_list list = {0};
    const struct phase_mark *innermost = NULL;
    struct registers at = step.at;
    /* A damaged signal frame could lead in a circle. */
    for (int signals = 0; signals < MAX_FRAMES && step.point->rule.kind != RULE_END &&
                          walk_follow(walk, &step, &at);) {
        step = (struct step){.at = at, .point = point_at(at.address)};
        signals += step.point->rule.kind == RULE_SIGNAL;
        innermost = innermost ? innermost : step.point->marks;
        if (step.point->marks)
            put_outermost(&list, step.point->marks);
    }
    const struct phase_nest *nest = NULL;
    for (size_t i = 0; i < list.count; i++)
        nest = nest_enter(nest, list.marks[i]);
    return nest_enter(nest, innermost);
}
