/* Sets every signal to its default, as daemons do, and waits for the end of its input. It must see
 * only its own dispositions. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

int main(void)
{
    struct sigaction current;
    CHECK(sigaction(SIGUSR1, NULL, &current) == 0 && current.sa_handler == SIG_DFL);
    CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    CHECK(sigaction(SIGUSR1, NULL, &current) == 0 && current.sa_handler == SIG_DFL);
    leave_live(1000, 4001);
    say("ready");
    await_end_of_input();
    return 0;
}
