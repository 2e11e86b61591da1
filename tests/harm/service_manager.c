/* service_manager NAME=VALUE PROGRAM [ARGUMENT...]
 * Starts a program under a filter that kills it for any call that a plain service would not make.
 */
#include "tests/harm/filter.h"

int main(int count, char **arguments)
{
    CHECK(count > 2 && putenv(arguments[1]) == 0);
    confine(CALLS(MALLOC_CALLS, LOADER_CALLS, SERVICE_CALLS), SECCOMP_RET_KILL_PROCESS,
            THIS_THREAD);
    execv(arguments[2], arguments + 2);
    return 1;
}
