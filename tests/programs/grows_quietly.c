/* Makes one heap call, touches 48 MiB without any, and is killed: a second later, or with an
 * argument at once. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char pool[48 << 20];

int main(int count, char **arguments)
{
    (void)arguments;
    usleep(20000); /* so that the call reads RSS */
    free(malloc(1 << 20));
    memset(pool, 1, sizeof pool);
    if (count == 1)
        sleep(1);
    return raise(SIGKILL);
}
