/* Its constructor, run under the loader's lock, waits for a thread that allocates.
 * Each load leaves 5 blocks of 4,001 bytes live. */
#include "tests/hazards/hazard.h"

int plugin_ready;

static void *prepare(void *unused)
{
    churn(50);
    leave_live(5, 4001);
    plugin_ready = 1;
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    join(start_thread(prepare, NULL));
}
