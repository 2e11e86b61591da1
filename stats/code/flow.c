#include "stats/code/flow.h"

#include "stats/code/values.h"

enum {
    LONGEST_FUNCTION = 1280,
    LONGEST_HELPER = 256,
    LEAST_CHUNK_BYTES = 1024,
    MOST_LABELS = 96,
    MOST_SWEEPS = 4,
    MOST_DEPTH = 3, /* the function, its callees, and theirs */
    LONGEST_STUB = 5,
    LONGEST_WAIT_FOR_USE = 24,
    THE_MEMORY = THE_BLOCK | IN_THE_BLOCK,
};

/* The target of a branch. */
struct label {
    int64_t address;
    struct values values;
};

/* One function being read. */
struct reading {
    struct flow_reader *reader;
    struct code_file *file;
    struct extent function;
    int depth;
    int64_t return_address; /* of the call that yields the block, or 0 */

    struct label *labels;
    size_t label_count;
    struct values values;
    bool is_reached;
    bool needs_sweep;
    bool has_failed;

    struct effects effects;
    struct call_flow flow;
    sources kept;             /* what it stores outside its stack */
    sources answered_in;      /* the arguments through which it stores the block */
    sources block_ends;       /* the arguments that it adds to the block's address, and stores */
    sources block_ends_apart; /* those that it stores outside the block */
    sources store_ends;       /* likewise for an address from memory */
};

void flow_reader_release(struct flow_reader *reader)
{
    map_release(&reader->callees);
}

static void read_function(struct reading *reading);

static struct value argument(const struct reading *reading, int number)
{
    return reading->values.registers[reading->file->processor->arguments[number]];
}

/* Puts a callee's sources in terms of ours. */
static sources passed_as(const struct reading *reading, sources of_callee)
{
    sources from = of_callee & FROM_MEMORY;
    for (int i = 0; i < ARGUMENTS; i++)
        from |= of_callee & 1 << i ? argument(reading, i).from : 0;
    return from;
}

/* The registers after the last one that was set for a call are probably left over. */
static sources likely_arguments(const struct reading *reading)
{
    int count = ARGUMENTS;
    while (count > 1 &&
           !(reading->values.written >> reading->file->processor->arguments[count - 1] & 1))
        count--;
    return (sources)((1 << count) - 1);
}

/* Whether an argument's register is as it came, and the function has shown that it has such an
 * argument by keeping a copy. */
static bool is_passed_through(const struct reading *reading, int number)
{
    const struct value *own =
        &reading->values.registers[reading->file->processor->arguments[number]];
    for (int i = 0; i < VECTOR && own->from == 1 << number; i++)
        if (&reading->values.registers[i] != own && reading->values.registers[i].from == own->from)
            return true;
    return false;
}

/* If one of the arguments is a constant, that is taken for the size. */
static sources likely_sizes(const struct reading *reading)
{
    sources likely = likely_arguments(reading);
    for (int i = 0; i < ARGUMENTS; i++) {
        struct value value = argument(reading, i);
        if (likely & 1 << i && value.kind == VALUE_NUMBER && value.number)
            return 0;
        likely |= (sources)(is_passed_through(reading, i) << i);
    }
    return likely;
}

/* The slot that the code at the address jumps through, if it is a linker's stub. Otherwise 0. */
static int64_t slot_of_stub(struct code_file *file, int64_t address)
{
    struct values values = {0};
    struct instruction instruction;
    for (int i = 0; i < LONGEST_STUB && code_file_decode(file, address, &instruction); i++) {
        for (const struct step *step = instruction.steps;
             step < instruction.steps + instruction.count; step++) {
            struct value target = values.registers[step->first];
            if (step->kind >= STEP_STORE)
                return step->kind == STEP_JUMP && target.kind == VALUE_OF_SLOT ? target.number : 0;
            values_step(&values, file->processor, step);
        }
        address += (int64_t)instruction.length;
    }
    return 0;
}

/* What is known of a callee. */
struct callee {
    const struct effects *effects; /* or NULL */
    bool is_import;
    bool is_long; /* too much so to be a helper of a wrapper */
};

/* A library may call its own functions as it calls another's. */
static struct callee find_callee(const struct reading *caller, int64_t address, bool is_slot)
{
    struct import import =
        code_file_import(caller->file, is_slot ? address : slot_of_stub(caller->file, address));
    struct callee callee = {effects_of_import(import.name), .is_import = *import.name};
    address = is_slot || callee.is_import ? import.definition : address;
    if (callee.effects || !address || caller->depth + 1 == MOST_DEPTH)
        return callee;
    struct reading reading = {caller->reader, caller->file,
                              code_file_function_at(caller->file, address),
                              .depth = caller->depth + 1};
    callee.is_long = reading.function.end - reading.function.start > LONGEST_HELPER;
    if (reading.function.start != address || callee.is_long)
        return callee;
    read_function(&reading);
    struct effects *effects =
        reading.has_failed ? NULL : scratch_take(caller->reader->scratch, 1, sizeof *effects);
    if (effects)
        *effects = reading.effects;
    return (struct callee){.effects = effects};
}

static struct callee callee_of(const struct reading *reading, const struct step *step)
{
    struct value target = reading->values.registers[step->first];
    bool is_slot = step->first != NO_REGISTER;
    if (is_slot && target.kind != VALUE_OF_SLOT)
        return (struct callee){0};
    int64_t address = is_slot ? target.number : step->number;
    /* With the depth in the key, no answer depends on what was read before. */
    struct flow_reader *reader = reading->reader;
    uint64_t key = hash_fold(hash_fold((uintptr_t)reading->file, (uint64_t)address * 2 + is_slot),
                             (uint64_t)reading->depth) |
                   1;
    struct callee *known = (struct callee *)map_get(&reader->callees, key);
    if (known)
        return *known;
    struct callee callee = find_callee(reading, address, is_slot);
    known = scratch_take(reader->scratch, 1, sizeof *known);
    reader->callees.is_private = true;
    if (known && map_put(&reader->callees, key, (uintptr_t)known))
        *known = callee;
    return callee;
}

/* Another library, or a long function, is taken to fill what it is given. What is called through a
 * pointer is taken for a hook of an allocator, which rounds a size, measures a block or allocates.
 */
static struct effects presumed_effects(const struct reading *reading, bool is_foreign)
{
    sources likely = likely_arguments(reading);
    if (is_foreign)
        return (struct effects){.filled = likely};
    /* Only for the function itself: a callee that returned its argument would return the block. */
    return (struct effects){.returned = reading->depth == 0 ? likely : 0,
                            .sizes = likely_sizes(reading)};
}

static void note_the_call(struct reading *reading, const struct callee *callee)
{
    for (int i = 0; i < ARGUMENTS; i++)
        reading->flow.arguments[i] |= argument(reading, i).from & ANY_ARGUMENT;
    bool is_known = callee->effects && callee->is_import;
    reading->flow.known_sizes = is_known ? callee->effects->sizes & ANY_ARGUMENT : 0;
    /* The commonest call by far makes an object of a fixed size, so the rest is not read. */
    struct value first = argument(reading, 0);
    reading->has_failed |= reading->flow.known_sizes == 1 && first.kind == VALUE_NUMBER &&
                           first.number < LEAST_CHUNK_BYTES;
    reading->flow.likely_sizes =
        (callee->effects ? callee->effects->sizes : likely_sizes(reading)) & ANY_ARGUMENT;
}

/* Returns the result. */
static sources call(struct reading *reading, const struct step *step, bool yields_the_block)
{
    const struct processor *processor = reading->file->processor;
    struct callee callee = callee_of(reading, step);
    struct effects effects = callee.effects
                                 ? *callee.effects
                                 : presumed_effects(reading, callee.is_import || callee.is_long);
    sources result = passed_as(reading, effects.returned);
    if (!callee.effects) /* it may as well be the block's size */
        result &= (sources)~THE_MEMORY;
    reading->effects.sizes |= passed_as(reading, effects.sizes);
    reading->is_reached = !effects.never_returns;
    if (yields_the_block) {
        note_the_call(reading, &callee);
        result = effects.answers_in_place ? 0 : THE_BLOCK;
        if (effects.answers_in_place && argument(reading, 0).kind == VALUE_ON_STACK)
            values_set_local(&reading->values, argument(reading, 0).number,
                             (struct value){.from = THE_BLOCK});
    } else {
        reading->effects.filled |= passed_as(reading, effects.filled & ANY_ARGUMENT);
    }
    /* The compiler may know that a function of the same file leaves some registers alone. */
    bool is_local = step->first == NO_REGISTER && !callee.is_import;
    for (int i = 0; i < ARGUMENTS && !is_local; i++)
        reading->values.registers[processor->arguments[i]] = (struct value){0};
    reading->values.registers[VECTOR] = (struct value){0};
    reading->values.registers[processor->result] = (struct value){.from = result};
    reading->values.written = 0;
    return result;
}

static void store(struct reading *reading, const struct step *step)
{
    const struct value *registers = reading->values.registers;
    struct value value = registers[step->target];
    if (registers[step->first].kind == VALUE_ON_STACK ||
        (value.kind == VALUE_NUMBER && !value.number))
        return;
    sources address = registers[step->first].from | (registers[step->second].from & THE_BLOCK);
    if (value.from & THE_BLOCK && address && !(address & ~ANY_ARGUMENT) && step->number == 0 &&
        step->second == NO_REGISTER) {
        reading->answered_in |= address;
        return;
    }
    reading->effects.filled |= address;
    reading->kept |= value.from;
    reading->block_ends |= value.from & IN_THE_BLOCK ? value.from : 0;
    reading->block_ends_apart |=
        value.from & IN_THE_BLOCK && !(address & THE_MEMORY) ? value.from : 0;
    reading->store_ends |= value.from & FROM_MEMORY ? value.from : 0;
}

static struct label *label_at(const struct reading *reading, int64_t address)
{
    for (size_t i = 0; i < reading->label_count; i++)
        if (reading->labels[i].address == address)
            return &reading->labels[i];
    return NULL;
}

static void go_to(struct reading *reading, int64_t address, int64_t next)
{
    struct label *label = label_at(reading, address);
    if (!label && reading->label_count == MOST_LABELS) {
        reading->has_failed = true;
        return;
    }
    if (!label)
        reading->labels[reading->label_count++] = (struct label){address, reading->values};
    if (!label || values_join(&label->values, &reading->values))
        reading->needs_sweep |= address < next;
}

static void leave_with(struct reading *reading, sources result)
{
    reading->effects.returned |= result;
    reading->effects.never_returns = false;
    reading->is_reached = false;
}

static void take_step(struct reading *reading, const struct step *step, int64_t next)
{
    const struct processor *processor = reading->file->processor;
    bool stays = step->first == NO_REGISTER && step->number >= reading->function.start &&
                 step->number < reading->function.end;
    if (step->kind == STEP_CALL) {
        call(reading, step, next == reading->return_address);
    } else if ((step->kind == STEP_JUMP || step->kind == STEP_BRANCH) && stays) {
        go_to(reading, step->number, next);
        reading->is_reached = step->kind == STEP_BRANCH;
    } else if (step->kind == STEP_JUMP) {
        leave_with(reading, call(reading, step, false));
    } else if (step->kind == STEP_RETURN) {
        leave_with(reading, reading->values.registers[processor->result].from);
    } else if (step->kind == STEP_TRAP) {
        reading->is_reached = false;
    } else if (step->kind == STEP_BRANCH) { /* to a cold part, which may return */
        reading->effects.never_returns = false;
    } else {
        if (step->kind == STEP_STORE)
            store(reading, step);
        values_step(&reading->values, processor, step);
    }
}

static void sweep(struct reading *reading)
{
    reading->values = values_on_entry(reading->file->processor);
    reading->is_reached = true;
    struct instruction instruction;
    for (int64_t at = reading->function.start;
         at < reading->function.end && !reading->has_failed;) {
        const struct label *label = label_at(reading, at);
        if (label) {
            struct values joined = label->values;
            if (reading->is_reached)
                values_join(&joined, &reading->values);
            reading->values = joined;
            reading->is_reached = true;
        }
        if (!code_file_decode(reading->file, at, &instruction)) {
            reading->has_failed = true;
            return;
        }
        at += (int64_t)instruction.length;
        for (size_t i = 0; i < instruction.count && reading->is_reached; i++)
            take_step(reading, &instruction.steps[i], at);
    }
}

static void read_function(struct reading *reading)
{
    struct flow_reader *reader = reading->reader;
    if (!reader->labels)
        reader->labels =
            scratch_take(reader->scratch, (size_t)MOST_DEPTH * MOST_LABELS, sizeof *reader->labels);
    reading->has_failed =
        !reader->labels || reading->function.end - reading->function.start > LONGEST_FUNCTION;
    if (reading->has_failed)
        return;
    reading->labels = reader->labels + (size_t)reading->depth * MOST_LABELS;
    reading->effects.never_returns = true;
    reading->needs_sweep = true;
    for (int i = 0; i < MOST_SWEEPS && reading->needs_sweep; i++) {
        reading->needs_sweep = false;
        sweep(reading);
    }
}

struct call_flow flow_through_call(struct flow_reader *reader, struct code_file *file,
                                   int64_t return_address)
{
    struct reading reading = {reader, file, code_file_function_at(file, return_address - 1),
                              .return_address = return_address};
    read_function(&reading);
    if (reading.has_failed)
        return (struct call_flow){0};
    struct call_flow flow = reading.flow;
    sources returned = reading.effects.returned;
    /* What lies before the address that it returns is an allocator's header. */
    bool has_header = returned & IN_THE_BLOCK;
    bool is_untouched = !((reading.effects.filled | reading.kept) & THE_MEMORY);
    flow.hands_over = has_header || (returned & THE_BLOCK && is_untouched && !reading.answered_in);
    /* If it stores anything else there, that is an object which it sets up. */
    flow.answers_in_place =
        reading.answered_in && is_untouched && !(reading.effects.filled & reading.answered_in);
    if (returned & THE_MEMORY)
        flow.carved_from_block =
            (has_header ? reading.block_ends : reading.block_ends_apart) & ANY_ARGUMENT;
    if (returned & FROM_MEMORY)
        flow.carved_from_store = reading.store_ends & ANY_ARGUMENT;
    return flow;
}

/* Returns whether the step settles it. */
static bool shows_use(const struct processor *processor, const struct step *step,
                      enum result_use *use)
{
    int result = processor->result;
    bool reads = step->first == result || step->second == result ||
                 (step->kind == STEP_STORE && step->target == result) ||
                 (step->kind == STEP_CALL && result == processor->arguments[0]);
    *use = reads ? RESULT_USED : step->kind == STEP_RETURN ? RESULT_RETURNED : RESULT_DROPPED;
    return *use != RESULT_DROPPED || step->target == result || step->kind == STEP_CALL;
}

enum result_use result_use_at(struct code_file *file, int64_t return_address)
{
    enum result_use use = RESULT_DROPPED;
    struct instruction instruction;
    int64_t at = return_address;
    for (int i = 0; i < LONGEST_WAIT_FOR_USE && code_file_decode(file, at, &instruction); i++) {
        at += (int64_t)instruction.length;
        for (const struct step *step = instruction.steps;
             step < instruction.steps + instruction.count; step++) {
            if (shows_use(file->processor, step, &use))
                return use;
            at = step->kind == STEP_JUMP ? step->number : at;
        }
    }
    return use;
}
