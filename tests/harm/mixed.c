/* One program that does a little of everything, as $SEED decides: threads, blocks of all sizes,
 * a filter, signals and forks. What it prints follows from the seed alone. $OWN_LIMIT may name a
 * limit, "as=BYTES" or "data=BYTES", for it to set on the way. */
#include "tests/harm/filter.h"

enum { MOST_THREADS = 4, ROUNDS = 6, STEPS = 1500, SLOTS = 400, SHARE_BYTES = 2 * MIB };

/* Each is a step for `seeded`. */
enum choice {
    THREAD_COUNT = 1,
    FILTER_ROUND,
    FILTER_VERDICT,
    LIMIT_ROUND,
    TIMER_USE,
    EXTRA_CALL_SHARE,
    FIRST_STATE = 100,
    FIRST_FORK = 200,
    FIRST_HUGE_BLOCK = 300,
    FIRST_EXTRA_CALL = 400,
};

struct block {
    unsigned char *start;
    size_t bytes;
    unsigned char mark;
};

/* It goes to another thread in each round. */
static struct share {
    struct block blocks[SLOTS];
    size_t bytes;
    uint64_t state;
    uint64_t checksum;
} shares[MOST_THREADS];

static unsigned thread_count;
static pthread_barrier_t between_rounds;

/* A rehearsal has no filter and no limit, and finds what the limits must allow. */
static bool is_rehearsal;
static int64_t most_address_bytes;
static int64_t most_data_bytes;

static void note_needs(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!is_rehearsal)
        return;
    pthread_mutex_lock(&lock);
    most_address_bytes = larger(most_address_bytes, status_bytes("VmSize"));
    most_data_bytes = larger(most_data_bytes, status_bytes("VmData"));
    pthread_mutex_unlock(&lock);
}

/* Marks lie close together in small blocks, and far apart in large ones. */
static size_t after(size_t offset)
{
    return offset + 1 + offset / 8;
}

static void mark(struct block *block, unsigned char value)
{
    block->mark = value;
    for (size_t i = 0; i < block->bytes; i = after(i))
        block->start[i] = value;
}

static uint64_t checked_sum(const struct block *block)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < block->bytes; i = after(i)) {
        CHECK(block->start[i] == block->mark);
        sum += block->start[i];
    }
    return sum;
}

enum way { PLAIN, ZEROED, ALIGNED, RESIZED, WAYS };

static void replace(struct block *block, size_t bytes, enum way way)
{
    if (way == RESIZED) {
        block->start = resized(block->start, bytes);
        block->bytes = (size_t)smaller((int64_t)block->bytes, (int64_t)bytes);
        checked_sum(block);
    } else {
        size_t alignment = way == ALIGNED ? (size_t)32 << bytes % 8 : 16;
        free(block->start);
        void *start = way == PLAIN    ? malloc(bytes)
                      : way == ZEROED ? calloc(1, bytes)
                                      : memalign(alignment, bytes);
        CHECK(tallied(start) && (uintptr_t)start % alignment == 0);
        *block = (struct block){.start = start, .bytes = bytes};
        if (way == ZEROED)
            checked_sum(block);
    }
    block->bytes = bytes;
    if (bytes >= 128 * KIB)
        note_needs();
}

static void take_step(struct share *share)
{
    struct block *block = &share->blocks[random_below(&share->state, SLOTS)];
    unsigned scale = random_below(&share->state, 1 + random_below(&share->state, 18));
    size_t bytes = 1 + random_below(&share->state, (size_t)8 << scale);
    if (share->bytes + bytes > SHARE_BYTES)
        bytes = 1 + bytes % 64;
    share->checksum = share->checksum * 31 + checked_sum(block);
    share->bytes += bytes - block->bytes;
    replace(block, bytes, random_below(&share->state, WAYS));
    mark(block, (unsigned char)random_below(&share->state, 256));
}

static void play_round(unsigned thread, unsigned round)
{
    pthread_barrier_wait(&between_rounds);
    for (int step = 0; step < STEPS; step++)
        take_step(&shares[(thread + round) % thread_count]);
    note_needs();
    pthread_barrier_wait(&between_rounds);
}

static void *play_rounds(void *share)
{
    shrink_thread_heap();
    pthread_barrier_wait(&between_rounds);
    for (unsigned round = 0; round < ROUNDS; round++)
        play_round((unsigned)((struct share *)share - shares), round);
    return NULL;
}

static void free_shares(void)
{
    for (size_t i = 0; i < thread_count; i++) {
        for (struct block *block = shares[i].blocks; block < shares[i].blocks + SLOTS; block++) {
            checked_sum(block);
            free(block->start);
        }
    }
}

static void grow_huge_block(size_t bytes)
{
    struct block block = {0};
    replace(&block, bytes / 2, PLAIN);
    mark(&block, 7);
    replace(&block, bytes, RESIZED);
    free(block.start);
}

static void fork_and_go_on_in_both(void)
{
    pid_t child = fork();
    if (child == 0) {
        for (int step = 0; step < STEPS / 10; step++)
            take_step(&shares[0]);
        free_shares();
        print_to(STDOUT_FILENO, "child %lx\n", shares[0].checksum);
        exit(0);
    }
    CHECK(wait_for(child) == 0);
}

static void do_nothing(int number)
{
    (void)number;
}

static void fork_now_and_then(int number)
{
    static atomic_int ticks;
    (void)number;
    int tick = ticks++;
    if (tick % 8 != 0 || tick > 32)
        return;
    int saved_errno = errno;
    pid_t child = _Fork();
    if (child == 0)
        _exit(0);
    CHECK(wait_for(child) == 0);
    errno = saved_errno;
}

static void start_timer(void)
{
    unsigned use = seeded(TIMER_USE, 3);
    struct timeval period = {.tv_usec = 500};
    if (use == 0)
        return;
    handle(SIGALRM, use == 1 ? do_nothing : fork_now_and_then);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
    say(use == 1 ? "a timer interrupts" : "a timer forks");
}

/* Allows what the program needs, and a part of the other calls, so that the shim meets a refusal in
 * the middle of its work. */
static void install_filter(void)
{
    const unsigned verdicts[] = {SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_TRAP,
                                 SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ERRNO | ENOSYS};
    const int extras[] = {LOADER_CALLS, SERVICE_CALLS};
    unsigned verdict = verdicts[seeded(FILTER_VERDICT, COUNT_OF(verdicts))];
    unsigned tenths = seeded(EXTRA_CALL_SHARE, 11);
    struct filter filter = {0};
    allow(&filter, CALLS(MALLOC_CALLS, THREAD_CALLS, FORK_CALLS, SYS_rt_sigreturn, SYS_prlimit64));
    for (int i = 0; i < (int)COUNT_OF(extras); i++) {
        if (seeded(FIRST_EXTRA_CALL + i, 10) < tenths)
            allow(&filter, CALLS(extras[i]));
    }
    install(&filter, verdict, ALL_THREADS);
    print_to(STDOUT_FILENO, "a filter of %d steps ends in %#x\n", filter.length, verdict);
}

static void set_own_limit(void)
{
    const char *limit = getenv("OWN_LIMIT");
    if (limit)
        set_limit(strstr(limit, "as=") ? RLIMIT_AS : RLIMIT_DATA,
                  strtol(strchr(limit, '=') + 1, NULL, 10));
}

/* The other threads wait meanwhile. */
static void prepare_round(unsigned round)
{
    if (round == seeded(LIMIT_ROUND, ROUNDS))
        set_own_limit();
    if (round == seeded(FILTER_ROUND, 2 * ROUNDS) && !is_rehearsal)
        install_filter();
    if (seeded(FIRST_FORK + (int)round, 4) == 0)
        fork_and_go_on_in_both();
    unsigned huge_mib = seeded(FIRST_HUGE_BLOCK + (int)round, 400);
    if (huge_mib > 0 && huge_mib < 70)
        grow_huge_block(huge_mib * (size_t)MIB);
}

static void performance(void)
{
    pthread_t threads[MOST_THREADS];
    thread_count = 1 + seeded(THREAD_COUNT, MOST_THREADS);
    print_to(STDOUT_FILENO, "%u threads\n", thread_count);
    free(written(1));
    handle(SIGUSR1, do_nothing);
    pthread_barrier_init(&between_rounds, NULL, thread_count);
    for (size_t i = 0; i < thread_count; i++) {
        shares[i].state = seeded(FIRST_STATE + (int)i, UINT_MAX);
        if (i > 0)
            threads[i] = start_lean_thread(play_rounds, &shares[i]);
    }
    pthread_barrier_wait(&between_rounds);
    start_timer();
    say("ready");
    for (unsigned round = 0; round < ROUNDS; round++) {
        prepare_round(round);
        play_round(0, round);
    }
    for (size_t i = 0; i < thread_count; i++) {
        if (i > 0)
            join(threads[i]);
        print_to(STDOUT_FILENO, "share %lx\n", shares[i].checksum);
    }
    free_shares();
}

static void rehearsal(void)
{
    is_rehearsal = true;
    performance();
    print_to(STDOUT_FILENO, "as %ld\ndata %ld\n", most_address_bytes, most_data_bytes);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(performance), STORY(rehearsal));
    end_story();
}
