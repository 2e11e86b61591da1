#include "report/check/baseline.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Figures) figures = baseline_parse((const char *)data, size, &error);
    if (!figures)
        return 0;
    /* What was read can be written, and what was written reads back the same. */
    g_autofree char *text = baseline_text(figures);
    g_autoptr(Figures) again = baseline_parse(text, strlen(text), &error);
    g_assert_no_error(error);
    g_autofree char *text_again = baseline_text(again);
    g_assert_cmpstr(text, ==, text_again);
    return 0;
}
