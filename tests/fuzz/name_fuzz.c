/* The input is a symbol, as the shim demangles it, and also a name that has been demangled. */
#include "interpose/dump/demangle.h"
#include "stats/blame/function_name.h"
#include "stats/blame/wrappers.h"
#include "tests/fuzz/fuzz.h"

static void shorten(const char *function, struct scratch *scratch)
{
    g_assert_true(*function_short_name(function, scratch) || !*function);
    meaning_of_name(function_bare_name(function, scratch));
    origin_of_path(function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_RELEASED struct scratch scratch = {0};
    g_autofree char *symbol = text_of(data, size);
    shorten(symbol, &scratch);
    shorten(demangle(symbol, &scratch), &scratch);
    return 0;
}
