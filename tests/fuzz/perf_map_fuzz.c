#include "stats/blame/function_name.h"
#include "stats/read/perf_map.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct location_row locations[8];
    for (int64_t i = 0; i < 8; i++)
        locations[i] = (struct location_row){NO_MODULE, 0x1001 + 16 * i, .map_bytes = 16 * i};
    struct call_sites sites = {.locations = {locations, COUNT_OF(locations)}};
    int fd = file_of(data, size);
    g_assert_true(perf_map_name(fd, &sites, &scratch));
    close(fd);
    FOR_EACH (location, sites.locations) {
        FOR_EACH (line, location->lines) {
            assert_no_controls(function_short_name(line->function, &scratch));
            assert_no_controls(line->file);
        }
    }
    return 0;
}
