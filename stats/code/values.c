#include "stats/code/values.h"

#include <string.h>

struct values values_on_entry(const struct processor *processor)
{
    struct values values = {0};
    for (int i = 0; i < ARGUMENTS; i++)
        values.registers[processor->arguments[i]].from = (sources)(1 << i);
    values.registers[processor->stack_pointer].kind = VALUE_ON_STACK;
    return values;
}

static struct value known(enum value_kind kind, int64_t number)
{
    return number == (int32_t)number ? (struct value){0, (uint16_t)kind, (int32_t)number}
                                     : (struct value){0};
}

static struct value sum(struct value value, int64_t number)
{
    if (number == 0)
        return value;
    if (value.kind == VALUE_NUMBER || value.kind == VALUE_ON_STACK)
        return known(value.kind, value.number + number);
    return (struct value){.from = computed_from(value.from)};
}

/* Stack pointers differ only where a call that never returns was taken to, so the first is right.
 */
static struct value either(struct value one, struct value other)
{
    bool agree =
        one.kind == other.kind && (one.number == other.number || one.kind == VALUE_ON_STACK);
    struct value value = agree ? one : (struct value){0};
    value.from = one.from | other.from;
    return value;
}

static struct local *local_at(struct values *values, int32_t offset)
{
    for (size_t i = 0; i < values->local_count; i++)
        if (values->locals[i].offset == offset)
            return &values->locals[i];
    return NULL;
}

void values_set_local(struct values *values, int32_t offset, struct value value)
{
    struct local *local = local_at(values, offset);
    if (!local && (value.from || value.kind == VALUE_ON_STACK) && values->local_count < MOST_LOCALS)
        local = &values->locals[values->local_count++];
    if (local)
        *local = (struct local){offset, value};
}

static struct value load(struct values *values, const struct step *step)
{
    struct value base =
        step->first == NO_REGISTER ? known(VALUE_NUMBER, 0) : values->registers[step->first];
    struct value address = sum(base, step->number);
    if (address.kind == VALUE_ON_STACK) {
        const struct local *local = local_at(values, address.number);
        return local ? local->value : (struct value){0};
    }
    bool is_slot = address.kind == VALUE_NUMBER && step->second == NO_REGISTER;
    struct value value = is_slot ? known(VALUE_OF_SLOT, address.number) : (struct value){0};
    /* A size may be rounded by a table. */
    value.from = FROM_MEMORY | (values->registers[step->second].from & ANY_ARGUMENT);
    return value;
}

void values_step(struct values *values, const struct processor *processor, const struct step *step)
{
    struct value first = values->registers[step->first];
    struct value second = values->registers[step->second];
    struct value result;
    if (step->kind == STEP_STORE) {
        struct value address = sum(first, step->number);
        if (address.kind == VALUE_ON_STACK)
            values_set_local(values, address.number, values->registers[step->target]);
        return;
    }
    if (step->kind == STEP_SET)
        result = known(VALUE_NUMBER, step->number);
    else if (step->kind == STEP_ADD)
        result = sum(first, step->number);
    else if (step->kind == STEP_COMPUTE)
        result = (struct value){.from = computed_from(first.from | second.from)};
    else if (step->kind == STEP_CHOOSE)
        result = either(first, second);
    else if (step->kind == STEP_LOAD)
        result = load(values, step);
    else
        return;
    /* Aligning the stack leaves it the stack. */
    if (step->target != processor->stack_pointer || result.kind == VALUE_ON_STACK)
        values->registers[step->target] = result;
    values->written |= UINT64_C(1) << step->target;
}

static bool join(struct value *value, struct value other)
{
    struct value old = *value;
    *value = either(old, other);
    return value->from != old.from || value->kind != old.kind;
}

bool values_join(struct values *values, const struct values *other)
{
    bool changed = false;
    for (int i = 0; i < REGISTERS; i++)
        if (memcmp(&values->registers[i], &other->registers[i], sizeof(struct value)) != 0)
            changed |= join(&values->registers[i], other->registers[i]);
    values->written &= other->written;
    for (const struct local *at = other->locals; at < other->locals + other->local_count; at++) {
        struct local *local = local_at(values, at->offset);
        size_t count = values->local_count;
        if (local)
            changed |= join(&local->value, at->value);
        else
            values_set_local(values, at->offset, at->value);
        changed |= values->local_count != count;
    }
    return changed;
}
