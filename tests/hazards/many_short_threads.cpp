// Runs 20,000 threads in turn: idle, or allocating in thread-exit destructors up to the last round.
// Memory must stay flat. 1,000 blocks of 4,001 bytes, made in that last round, stay live.
#include "tests/hazards/hazard.h"

#include <string>
#include <sys/resource.h>

enum { THREADS = FEWER_IF_EMULATED(20000) };

static pthread_key_t key;
static thread_local long number;
static thread_local int rounds;
static int finished;

static void at_thread_exit(void *value)
{
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        churn(number % 4 == 1 ? 1 : 0);
        CHECK(pthread_setspecific(key, value) == 0);
        return;
    }
    churn(2); // For every other thread that gets here, this is its first allocation.
    leave_live(number % 20 == 2 ? 20000 / THREADS : 0, 4001);
    finished++;
}

static void *run(void *argument)
{
    number = reinterpret_cast<long>(argument);
    if (number % 4 == 1 || number % 4 == 2) {
        CHECK(pthread_setspecific(key, &key) == 0);
    } else if (number % 4 == 3) {
        thread_local std::string text(300, 'x');
        CHECK(text.back() == 'x');
    }
    return nullptr;
}

static long peak_resident_kib()
{
    rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

int main()
{
    long settled = 0;
    CHECK(pthread_key_create(&key, at_thread_exit) == 0);
    for (long i = 0; i < THREADS; i++) {
        join(start_thread(run, reinterpret_cast<void *>(i)));
        if (i == THREADS / 20)
            settled = peak_resident_kib();
    }
    CHECK(finished == THREADS / 2);
    CHECK(peak_resident_kib() - settled < 32 * 1024);
    say("the threads came and went");
    return 0;
}
