/* Follows a size into a call and the block out of it, through the machine code of a function. The
 * answers depend on the file alone, so they are the same for every run of one build. */
#pragma once

#include "stats/code/code_file.h"
#include "stats/code/effects.h"
#include "stats/host/scratch.h"

/* Set `scratch` in a zeroed one. */
struct flow_reader {
    struct scratch *scratch;
    struct label *labels;
    struct number_map callees; /* their effects, by file and address */
};

void flow_reader_release(struct flow_reader *reader);

/* The sets are of the function's own arguments, but for those that say otherwise. */
struct call_flow {
    uint8_t arguments[ARGUMENTS]; /* what each argument of the call is made of */
    uint8_t known_sizes;          /* the call's arguments that are a size, if the callee is known */
    uint8_t likely_sizes;         /* the same, by how the call looks */
    bool hands_over;              /* it returns the block, and neither fills nor keeps it */
    bool answers_in_place;        /* the same, but through a pointer that it was given */
    uint8_t carved_from_block;    /* it returns a piece of the block, with one of these sizes */
    uint8_t carved_from_store;    /* or perhaps of memory that it had already */
};

/* All is empty for a function too long to be a wrapper, and for code that cannot be read. */
struct call_flow flow_through_call(struct flow_reader *reader, struct code_file *file,
                                   int64_t return_address);

enum result_use { RESULT_USED, RESULT_DROPPED, RESULT_RETURNED };

/* A function that returns nothing can leave a block in the result's register. Its callers tell. */
enum result_use result_use_at(struct code_file *file, int64_t return_address);
