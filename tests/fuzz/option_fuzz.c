#include "stats/settings/quantity.h"
#include "tests/fuzz/fuzz.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    int64_t value = 0;
    g_assert_true(size_parse(text ? text : "", &value) || value >= 0);
    g_assert_true(count_parse(text ? text : "", &value) || value >= 0);
    return 0;
}
