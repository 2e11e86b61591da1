/* libiberty's demanglers, kept from malloc and stdio: demanglers.syms sends their calls here. */
#include "interpose/dump/demangle.h"

#include "interpose/platform/cpu.h"
#include "stats/host/pages.h"
#include "stats/text/writer.h"

#include <libiberty/demangle.h>

enum { STACK_BYTES = 4 * MIB, LONGEST_NAME = 64 * KIB, NUMBER_BYTES = 21 };

void *demangler_malloc(size_t bytes);
void *demangler_realloc(void *block, size_t bytes);
void demangler_free(void *block);
int demangler_sprintf(char *text, const char *format, int number);
int demangler_sprintf_chk(char *text, int flag, size_t room, const char *format, int number);
int demangler_snprintf(char *text, size_t capacity, const char *format, uint64_t number);
int demangler_snprintf_chk(char *text, size_t capacity, int flag, size_t room, const char *format,
                           uint64_t number);

/* Only a Rust name that is not ASCII asks for memory. It needs one block at a time, and dumps take
 * turns. */
void *demangler_malloc(size_t bytes)
{
    static uint32_t letters[128];
    return bytes <= sizeof letters ? letters : NULL;
}

void *demangler_realloc(void *block, size_t bytes)
{
    (void)block;
    return demangler_malloc(bytes);
}

void demangler_free(void *block)
{
    (void)block;
}

/* C++ prints with %d alone. */
int demangler_sprintf(char *text, const char *format, int number)
{
    (void)format;
    struct writer out = writer_to_text(text, NUMBER_BYTES);
    write_integer(&out, number);
    return (int)out.used;
}

int demangler_sprintf_chk(char *text, int flag, size_t room, const char *format, int number)
{
    (void)flag, (void)room;
    return demangler_sprintf(text, format, number);
}

/* Rust prints with %lu and %lx. */
int demangler_snprintf(char *text, size_t capacity, const char *format, uint64_t number)
{
    struct writer out = writer_to_text(text, capacity);
    if (strchr(format, 'x'))
        write_format(&out, "%lx", number);
    else
        write_format(&out, "%lu", number);
    return (int)out.used;
}

int demangler_snprintf_chk(char *text, size_t capacity, int flag, size_t room, const char *format,
                           uint64_t number)
{
    (void)flag, (void)room;
    return demangler_snprintf(text, capacity, format, number);
}

static void write_piece(const char *piece, size_t length, void *out)
{
    write_bytes(out, piece, length);
}

const char *demangle(const char *symbol, struct scratch *scratch)
{
    /* Rust's older names are valid C++ too. */
    static int (*const demanglers[])(const char *, int, demangle_callbackref,
                                     void *) = {rust_demangle_callback, cplus_demangle_v3_callback};
    char text[LONGEST_NAME];
    for (size_t i = 0; i < COUNT_OF(demanglers); i++) {
        struct writer out = writer_to_text(text, sizeof text);
        if (demanglers[i](symbol, DMGL_PARAMS | DMGL_ANSI, write_piece, &out))
            return scratch_text(scratch, text, SIZE_MAX);
    }
    return scratch_text(scratch, symbol, SIZE_MAX);
}

void call_on_demangler_stack(void (*work)(void *context), void *context)
{
    char *stack = pages_map(STACK_BYTES);
    if (!stack)
        return;
    cpu_call_on_stack(work, context, stack + STACK_BYTES);
    pages_unmap(stack, STACK_BYTES);
}
