/* Children of fork, _Fork and a raw clone leave 100 blocks of 5,001, 6,001 and 7,001 bytes each and
 * free their copies of the parent's. The parent must still own just 1,000 blocks of 4,001 bytes. */
#include "tests/hazards/hazard.h"

enum { BLOCKS = 1000 };

static char *blocks[BLOCKS];

static void run_child(pid_t (*create)(void), size_t size)
{
    pid_t child = create();
    if (child == 0) {
        for (int i = 0; i < BLOCKS; i++)
            free(blocks[i]);
        leave_live(100, size);
        exit(0);
    }
    CHECK(wait_for(child) == 0);
}

int main(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = malloc(4001);
        CHECK(blocks[i] != NULL);
        memset(blocks[i], 'p', 4001);
    }
    run_child(fork, 5001);
    run_child(_Fork, 6001);
    run_child(raw_clone, 7001);
    for (int i = 0; i < BLOCKS; i++)
        CHECK(blocks[i][0] == 'p' && blocks[i][4000] == 'p');
    say("3 children finished");
    return 0;
}
