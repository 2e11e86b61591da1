/* Exits, at SIGTERM, with the number of SIGINTs that it was sent. */
#include <signal.h>
#include <unistd.h>

int main(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int interrupts = 0;
    while (write(STDOUT_FILENO, "ready\n", 6) > 0 && sigwaitinfo(&signals, NULL) == SIGINT)
        interrupts++;
    return interrupts;
}
