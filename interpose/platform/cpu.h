/* What the shim needs of the processor, beside the rules of unwinding. What is static here is
 * defined in each processor's instructions.h, and the rest in its cpu.c. */
#pragma once

#include "interpose/platform/processor.h"

/* NOLINTBEGIN(readability-redundant-declaration) */

static inline long cpu_system_call(long number, long a, long b, long c, long d, long e, long f);

static inline void cpu_spin_once(void);

/* A counter that is cheaper to read than the clock, and how far it moves in a few microseconds. */
static inline uint64_t cpu_ticks(void);
static inline uint64_t cpu_ticks_in_a_moment(void);

/* Whether a relocation fills its slot with a symbol's address. */
static inline bool cpu_binds_symbol(uint32_t type);

/* Saves the stack pointer, and the registers that a call preserves. Any of those that the caller
 * has used by now, it has saved in its own frame. */
static inline void cpu_save_registers(struct kept_registers *kept);

static inline uintptr_t cpu_stack_pointer(void);

/* Calls `work` on the stack that ends at `top`. */
void cpu_call_on_stack(void (*work)(void *context), void *context, void *top);

/* Makes clone, with `id` for both kinds of id, and returns its result. The new thread calls `work`
 * on the stack that ends at `top`, and exits. */
long cpu_start_thread(void (*work)(void *context), void *context, void *top, long flags, int *id);

/* Where the shim's thread-local storage begins, from the thread pointer. */
intptr_t cpu_own_storage_offset(void);

/* For a signal handler that is installed without libc. */
void cpu_return_from_signal(void);

/* The rest are about a thread that a signal has interrupted. */

/* Whether it was asleep in a system call, which will now fail. */
bool cpu_was_asleep(const mcontext_t *registers);

/* Its result has overwritten either the call's number or its first argument. These two compare the
 * rest, and make the thread repeat the call. */
bool cpu_may_be_in_call(const mcontext_t *registers, long number, const uintptr_t arguments[6]);
void cpu_repeat_call(mcontext_t *registers, long number, uintptr_t first_argument);

static inline uintptr_t cpu_instruction_address(const mcontext_t *registers);

/* The lowest address of its stack that may be in use. */
uintptr_t cpu_stack_floor(const mcontext_t *registers);

/* Visits its registers that may hold a pointer. */
void cpu_visit_registers(const mcontext_t *registers,
                         void (*visit)(void *context, const void *words, size_t bytes),
                         void *context);

/* NOLINTEND(readability-redundant-declaration) */
