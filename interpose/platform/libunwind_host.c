#include "interpose/platform/libunwind_host.h"

/* Stands for the local address space, which there is none of, and for other unused state. */
const uint64_t libunwind_zero;

/* libunwind numbers the registers as DWARF does. */
const uint8_t libunwind_register_numbers[] = {0, 1,  2,  3,  4,  5,  6,  7, 8,
                                              9, 10, 11, 12, 13, 14, 15, 16};

/* Room for one description of a procedure, and for the rows that its table asks to remember. */
static struct {
    bool taken;
    uint64_t words[24];
} pool[8];

void libunwind_reset(void)
{
    for (size_t i = 0; i < COUNT_OF(pool); i++)
        pool[i].taken = false;
}

void *libunwind_take(void *kind)
{
    (void)kind;
    for (size_t i = 0; i < COUNT_OF(pool); i++) {
        if (!pool[i].taken) {
            pool[i].taken = true;
            return pool[i].words;
        }
    }
    return NULL;
}

void libunwind_give_back(void *kind, void *object)
{
    (void)kind;
    for (size_t i = 0; i < COUNT_OF(pool); i++)
        if (object == pool[i].words)
            pool[i].taken = false;
}

/* Most of it is a cache that stays off, and so untouched. */
void *libunwind_address_space(size_t count, size_t bytes)
{
    static uint64_t space[4 * KIB];
    return count * bytes <= sizeof space ? space : NULL;
}

int libunwind_no_information(void)
{
    return -UNW_ENOINFO;
}

int libunwind_nothing(void)
{
    return 0;
}
