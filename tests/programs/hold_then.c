/* hold_then BYTES exit|kill|abort|wait|detach: holds one block, and ends as it is told. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *block;

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    const char *ending = words[2];
    if (strcmp(ending, "detach") == 0 && fork() != 0)
        return 0;
    block = malloc(strtoul(words[1], NULL, 10));
    if (strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(ending, "abort") == 0)
        abort();
    if (strcmp(ending, "exit") == 0 || write(STDOUT_FILENO, "holding\n", 8) < 0)
        return 3;
    for (;;)
        pause();
}
