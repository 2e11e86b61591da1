#include "report/check/baseline.h"
#include "report/check/comments.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Figures) figures = baseline_parse((const char *)data, size, &error);
    if (!figures)
        return 0;
    /* What was read can be written, and what was written reads back the same, with its comments. */
    g_autofree char *text = baseline_text(figures);
    g_autofree char *old_text = text_of(data, size);
    g_autofree char *commented = comments_carry_over(old_text, text);
    g_autoptr(Figures) again = baseline_parse(commented, strlen(commented), &error);
    g_assert_no_error(error);
    g_autofree char *text_again = baseline_text(again);
    g_assert_cmpstr(text, ==, text_again);
    return 0;
}
