/* Signals at awkward moments, chosen by its argument. Each story leaves 1,000 blocks of 4,001 bytes
 * live in every process. */
#include "heaptally.h"
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf back;
static sem_t parked;

static void jump_back(int number)
{
    siglongjmp(back, number);
}

/* The alarm falls due in one of the dumps, which is where nearly all the time goes. */
static void jump_out_of_a_snapshot(void)
{
    signal(SIGALRM, jump_back);
    if (sigsetjmp(back, true) == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 3000}, NULL);
        for (;;)
            raise(SIGUSR1);
    }
}

/* The signal is usually pending when the child begins, before any fork handler has run. */
static void signal_a_newborn_child(void)
{
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0) {
            usleep(20000);
            return;
        }
        kill(child, SIGUSR1);
        CHECK(wait_for(child) == 0);
    }
}

static void park(int number)
{
    (void)number;
    sem_post(&parked);
    for (;;)
        pause();
}

/* Nearly all of this is spent holding the record's lock. */
static void *ask_for_figures(void *unused)
{
    heaptally_epoch(NULL, NULL);
    sem_post(&parked);
    for (;;)
        heaptally_epoch(NULL, NULL);
    return unused;
}

static void exit_with_a_thread_parked(void)
{
    leave_live(1000, 4001);
    signal(SIGUSR2, park);
    sem_init(&parked, 0, 0);
    pthread_t thread = start_thread(ask_for_figures, NULL);
    sem_wait(&parked);
    pthread_kill(thread, SIGUSR2);
    sem_wait(&parked);
    exit(0);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, {"jump", jump_out_of_a_snapshot},
               {"newborn", signal_a_newborn_child}, {"parked", exit_with_a_thread_parked});
    leave_live(1000, 4001);
    return 0;
}
