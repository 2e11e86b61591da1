#include "stats/code/effects.h"

#include <string.h>

enum { FIRST = 1, SECOND = 2, THIRD = 4 };

static const struct {
    const char *symbols; /* each between spaces */
    struct effects effects;
} imports[] = {
    {" malloc valloc pvalloc sbrk strdup __strdup wcsdup _Znwm _Znam _ZnwmRKSt9nothrow_t "
     "_ZnamRKSt9nothrow_t _ZnwmSt11align_val_t _ZnamSt11align_val_t mallocx ",
     {.sizes = FIRST}},
    {" calloc strndup __strndup ", {.sizes = FIRST | SECOND}},
    {" realloc memalign aligned_alloc mmap mmap64 rallocx ", {.sizes = SECOND}},
    {" reallocarray ", {.sizes = SECOND | THIRD}},
    {" mremap ", {.sizes = THIRD}},
    {" posix_memalign __vasprintf_chk ", {.sizes = THIRD, .answers_in_place = true}},
    {" vasprintf ", {.sizes = SECOND, .answers_in_place = true}},
    /* Clearing or copying a block does not make it one's own. */
    {" memset memcpy memmove strcpy strncpy __memset_chk __memcpy_chk __memmove_chk __strcpy_chk "
     "strlen strnlen wcslen ",
     {.returned = FIRST}},
    {" free _ZdlPv _ZdlPvm malloc_usable_size sallocx bzero explicit_bzero madvise mlock mprotect "
     "munmap printf fprintf __printf_chk __fprintf_chk __errno_location __tls_get_addr ",
     {0}},
    {" abort exit _exit __assert_fail __stack_chk_fail __cxa_throw _Unwind_Resume err errx ",
     {.never_returns = true}},
};

const struct effects *effects_of_import(const char *symbol)
{
    size_t length = strlen(symbol);
    for (size_t i = 0; length > 0 && i < COUNT_OF(imports); i++)
        for (const char *at = imports[i].symbols; at[1]; at = strchr(at + 1, ' '))
            if (at[1] == *symbol && strncmp(at + 1, symbol, length) == 0 && at[length + 1] == ' ')
                return &imports[i].effects;
    return NULL;
}
