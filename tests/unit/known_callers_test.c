/* The stacks are made up: arrays of words, with return addresses where a walk would find them. */
#include "interpose/stacks/known_callers.h"
#include "tests/support/test.h"

#include <sys/mman.h>

enum { CONTEXT = 70, PERIOD_WORDS = HEIGHT_PERIOD_BYTES / sizeof(uintptr_t), CODE = 0x400000 };

static const struct near_stack usual = {.witness_count = 3, .witness_words = {3, 5, 9}};
static struct known_callers callers;
static _Alignas(HEIGHT_PERIOD_BYTES) uintptr_t stack[4 * PERIOD_WORDS];

static struct caller caller_at(const uintptr_t *frame, uintptr_t bp)
{
    struct caller caller = {.frame = frame, .bp = bp};
#ifdef __aarch64__
    caller.address = frame[CALLER_ADDRESS_WORD];
#endif
    return caller;
}

static struct caller call_at(uintptr_t *frame, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)
{
    frame[CALLER_ADDRESS_WORD] = CODE + a;
    frame[3] = CODE + b;
    frame[5] = CODE + c;
    frame[9] = CODE + d;
    return caller_at(frame, 0);
}

static void learn(struct caller caller, const struct near_stack *near, uint32_t number)
{
    known_callers_add(&callers, caller, CONTEXT, near)->stamp = number;
}

/* 0 if it is unknown. The quick search may give up, but must not disagree. */
static uint32_t number_of(struct caller caller)
{
    const struct known_caller *known;
    uint32_t quick =
        known_callers_find_quickly(&callers, caller, CONTEXT, &known) ? known->stamp : 0;
    known = known_callers_find(&callers, caller, CONTEXT);
    uint32_t number = known ? known->stamp : 0;
    if (quick && quick != number)
        ck_abort_msg("found %u quickly, but then %u", quick, number);
    return number;
}

TEST(call_is_known_only_with_the_same_addresses_height_and_context)
{
    const struct known_caller *known;
    known_callers_clear(&callers);
    learn(call_at(stack, 1, 2, 3, 4), &usual, 1);
    stack[2] = stack[4] = 99; /* variables */
    ck_assert(known_callers_find_quickly(&callers, caller_at(stack, 0), CONTEXT, &known));
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 3, 4)), 1);
    ck_assert_ptr_null(known_callers_find(&callers, call_at(stack, 1, 2, 3, 4), CONTEXT + 1000));
    ck_assert_uint_eq(number_of(call_at(stack, 9, 2, 3, 4)), 0);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 9, 3, 4)), 0);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 9, 4)), 0);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 3, 9)), 0);
    ck_assert_uint_eq(number_of(call_at(stack + 2, 1, 2, 3, 4)), 0);
    ck_assert_uint_eq(number_of(call_at(stack + PERIOD_WORDS, 1, 2, 3, 4)), 1);
    known_callers_clear(&callers);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 3, 4)), 0);
}

/* With a hash of too few bits, some difference leads back to the same entry for ever. */
TEST(search_ends_whatever_the_difference)
{
    const struct known_caller *known;
    uint32_t found = 0;
    known_callers_clear(&callers);
    learn(call_at(stack, 1, 0, 3, 4), &usual, 1);
    for (uintptr_t difference = 0; difference < 1 << 24; difference++) {
        stack[3] = CODE ^ difference;
        found += known_callers_find_quickly(&callers, caller_at(stack, 0), CONTEXT, &known);
    }
    ck_assert_uint_eq(found, 1);
}

TEST(frame_of_another_size_is_told_by_its_frame_pointer)
{
    const struct near_stack near = {
        .witness_count = 2, .pointer_witnesses = 1, .witness_words = {CALLER_BP_WORD, 9}};
    uintptr_t *higher_up = stack + PERIOD_WORDS;
    known_callers_clear(&callers);
    call_at(stack, 1, 2, 3, 4);
    call_at(higher_up, 1, 2, 3, 4);
    learn(caller_at(stack, (uintptr_t)&stack[8]), &near, 1);
    ck_assert_uint_eq(number_of(caller_at(stack, (uintptr_t)&stack[8])), 1);
    ck_assert_uint_eq(number_of(caller_at(stack, (uintptr_t)&stack[4])), 0);
    ck_assert_uint_eq(number_of(caller_at(higher_up, (uintptr_t)&higher_up[8])), 1);
}

TEST(no_word_is_read_beyond_one_that_differs)
{
    char *pages = mmap(NULL, 2 * kernel_page_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *last_frame = (uintptr_t *)(pages + kernel_page_bytes()) - 4;
    known_callers_clear(&callers);
    learn(call_at(last_frame, 1, 2, 3, 4), &usual, 1);
    ck_assert_int_eq(mprotect(pages + kernel_page_bytes(), kernel_page_bytes(), PROT_NONE), 0);
    last_frame[3]++;
    ck_assert_uint_eq(number_of(caller_at(last_frame, 0)), 0);
}

/* How many callers there are, and in how many ways each of the four frames differs at most. */
static const struct crowd {
    uint32_t callers;
    uint32_t ways[4];
} crowds[] = {
    {1000, {1000, 1, 1, 1}}, {1000, {1, 1000, 1, 1}},   {1000, {1, 1, 1, 1000}},
    {1296, {6, 6, 6, 6}},    {50000, {20, 20, 20, 20}},
};

static struct caller caller_in(const struct crowd *crowd, uint32_t number)
{
    uintptr_t addresses[4];
    for (size_t i = 0; i < 4; number /= crowd->ways[i++])
        addresses[i] = 16 * (number % crowd->ways[i]);
    return call_at(stack, addresses[0], addresses[1], addresses[2], addresses[3]);
}

TEST_EACH(crowd_of_callers_is_never_confused_and_is_learnt_if_it_fits, crowds)
{
    const struct crowd *crowd = &crowds[_i];
    uint32_t wrong = 0;
    uint32_t unknown = 0;
    known_callers_clear(&callers);
    for (int round = 0; round < 10; round++) {
        unknown = 0;
        for (uint32_t i = 0; i < crowd->callers; i++) {
            uint32_t number = number_of(caller_in(crowd, i));
            wrong += number && number != i + 1;
            unknown += !number;
            if (!number)
                learn(caller_in(crowd, i), &usual, i + 1);
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_lt(callers.offset_mask, MIB);
    if (crowd->callers < 2000)
        ck_assert_uint_le(unknown, crowd->callers / 20);
}

TEST(clearing_just_after_growth_brings_no_entry_back)
{
    known_callers_clear(&callers);
    learn(call_at(stack, 1, 2, 3, 4), &usual, 1);
    callers.detours = MOST_DETOURS;
    ck_assert_ptr_null(known_callers_find(&callers, call_at(stack, 1, 2, 3, 4), CONTEXT));
    known_callers_clear(&callers);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 3, 4)), 0);
}

TEST(busy_caller_takes_the_first_place_from_one_that_came_earlier)
{
    known_callers_clear(&callers);
    learn(call_at(stack, 1, 2, 3, 4), &usual, 1);
    learn(call_at(stack, 1, 5, 3, 4), &usual, 2);
    for (int i = 0; i < 100; i++)
        ck_assert_uint_eq(number_of(call_at(stack, 1, 5, 3, 4)), 2);
    ck_assert_uint_eq(entry_at(&callers, hash_of(caller_key(caller_at(stack, 0), CONTEXT)))->stamp,
                      2);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 3, 4)), 0);
    learn(call_at(stack, 1, 2, 3, 4), &usual, 1);
    ck_assert_uint_eq(number_of(call_at(stack, 1, 2, 3, 4)), 1);
}
