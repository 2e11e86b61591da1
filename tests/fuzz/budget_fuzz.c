#include "report/check/budget.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) budget = budget_parse((const char *)data, size, &error);
    g_assert_true(budget ? budget->len > 0 && !error : error != NULL);
    return 0;
}
