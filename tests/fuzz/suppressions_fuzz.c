#include "report/analysis/suppressions.h"
#include "stats/blame/suppression.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_assert_true(suppressions_parse((const char *)data, size, patterns, &error) == !error);
    for (guint i = 0; i < patterns->len; i++)
        suppression_matches(patterns->pdata[i], "std::vector<int>::push_back(int const&)");
    return 0;
}
