/* known_heap BYTES NAME [wait]: keeps 300,000 bytes, holds BYTES more for a while in a phase, tag
 * and thread called NAME, and then makes 100 temporaries of 1,000 bytes. */
#include "heaptally.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *blocks[2];

static void load_index(void)
{
    blocks[0] = malloc(300000);
}

static void read_token(size_t bytes)
{
    blocks[1] = malloc(bytes);
}

static void parse_input(size_t bytes)
{
    read_token(bytes);
}

static void churn(void)
{
    for (int i = 0; i < 100; i++)
        free(malloc(1000));
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    prctl(PR_SET_NAME, words[2]);
    load_index();
    heaptally_phase_begin(words[2]);
    heaptally_tag_begin(words[2]);
    parse_input(strtoul(words[1], NULL, 10));
    heaptally_tag_end();
    if (count > 3 && write(STDOUT_FILENO, "holding\n", 8) > 0)
        pause();
    free(blocks[1]);
    heaptally_phase_end();
    churn();
    return 0;
}
