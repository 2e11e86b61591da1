/* Stories of limits on address space, data and locked memory. */
#include "tests/harm/story.h"

#include <linux/capability.h>

/* The suite sets the same, where it is not the story that does. */
enum { LIMIT_BYTES = 256 * MIB };

static void *allocate_once(void *unused)
{
    free(written(100));
    return unused;
}

static int64_t count_mappings(void)
{
    char text[4 * KIB];
    int64_t lines = 0;
    int file = open("/proc/self/maps", O_RDONLY);
    for (ssize_t length; (length = read(file, text, sizeof text)) > 0;) {
        for (ssize_t i = 0; i < length; i++)
            lines += text[i] == '\n';
    }
    CHECK(close(file) == 0);
    return lines;
}

/* Prints the number of mappings, of which the kernel allows some 65,000. */
static void holes_in_the_heap_make_few_mappings(void)
{
    void *lists[2] = {0};
    for (int i = 0; i < 16000; i++)
        lists[i % 2] = pushed(lists[i % 2], untouched(4000));
    free_list(lists[0]);
    say_figure(count_mappings());
    join(start_thread(allocate_once, NULL));
    free_list(lists[1]);
}

/* Takes most of the limit in several ways, one at a time. */
static void limit_can_be_used_again_and_again(void)
{
    for (size_t bytes = LIMIT_BYTES / 16; bytes < LIMIT_BYTES; bytes += LIMIT_BYTES / 5) {
        free(untouched(bytes));
        void *pages = mapped(bytes, PROT_READ | PROT_WRITE);
        CHECK(pages && munmap(pages, bytes) == 0);
    }
    free(resized(untouched(LIMIT_BYTES / 2), LIMIT_BYTES / 4 * (size_t)3));
}

static void own_address_limit_can_be_used(void)
{
    use_every_size();
    set_limit(RLIMIT_AS, LIMIT_BYTES);
    limit_can_be_used_again_and_again();
}

static void own_data_limit_can_be_used(void)
{
    use_every_size();
    set_limit(RLIMIT_DATA, LIMIT_BYTES);
    limit_can_be_used_again_and_again();
}

static void free_a_big_heap(void)
{
    void *list = NULL;
    for (int i = 0; i < LIMIT_BYTES / (60 * KIB); i++)
        list = pushed(list, untouched(60 * KIB));
    free_list(list);
}

static void limit_set_after_a_big_heap_can_be_used(void)
{
    free_a_big_heap();
    own_address_limit_can_be_used();
}

static void limit_from_outside_can_be_used(void)
{
    free_a_big_heap();
    say("ready");
    await_end_of_input();
    limit_can_be_used_again_and_again();
}

/* Prints how much of the limit the program could not have. */
static void fill_limit_with_blocks(size_t bytes)
{
    int64_t missing_bytes = LIMIT_BYTES;
    void *list = NULL;
    for (void *block; (block = tallied(malloc(bytes))); missing_bytes -= (int64_t)bytes)
        list = pushed(list, block);
    CHECK(errno == ENOMEM);
    free_list(list);
    say_figure(missing_bytes);
}

static void medium_blocks_fill_the_limit(void)
{
    fill_limit_with_blocks(70000);
}

static void large_blocks_fill_the_limit(void)
{
    fill_limit_with_blocks(1100000);
}

static struct {
    void *start;
    size_t bytes;
} pieces[100];

/* Maps all that the limit has left, and returns how much that is. */
static int64_t take_the_rest(void)
{
    int64_t taken_bytes = 0;
    size_t count = 0;
    for (size_t bytes = LIMIT_BYTES; bytes >= PAGE; bytes /= 2) {
        for (void *start; (start = mapped(bytes, PROT_READ | PROT_WRITE)); count++) {
            CHECK(count < COUNT_OF(pieces));
            pieces[count].start = start;
            pieces[count].bytes = bytes;
            taken_bytes += (int64_t)bytes;
        }
    }
    return taken_bytes;
}

static void give_back_the_rest(void)
{
    for (size_t i = 0; i < COUNT_OF(pieces) && pieces[i].start; i++)
        CHECK(munmap(pieces[i].start, pieces[i].bytes) == 0);
}

static void mappings_fill_the_limit(void)
{
    use_every_size();
    int64_t taken_bytes = take_the_rest();
    give_back_the_rest();
    say_figure(LIMIT_BYTES - taken_bytes);
}

static pthread_barrier_t turn;

static void *try_with_no_room(void *unused)
{
    pthread_barrier_wait(&turn);
    free(tallied(malloc(100)));
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return allocate_once(unused);
}

static void first_calls_of_threads_find_no_room(void)
{
    /* glibc's first pages then lie on both sides of a border between leaves of the stamp table. */
    CHECK(sbrk((intptr_t)((-(uintptr_t)sbrk(0) - 64 * KIB) % (64 * MIB))) != (void *)-1);
    pthread_t threads[4];
    pthread_barrier_init(&turn, NULL, COUNT_OF(threads) + 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_lean_thread(try_with_no_room, NULL);
    take_the_rest();
    void *list = NULL;
    for (void *block; (block = tallied(malloc(1000)));)
        list = pushed(list, block);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    give_back_the_rest();
    pthread_barrier_wait(&turn);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join(threads[i]);
    free_list(list);
}

/* As any user would, under the usual limit. */
static void lock_memory(int which)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {0};
    CHECK(syscall(SYS_capset, &header, none) == 0);
    set_limit(RLIMIT_MEMLOCK, 8 * MIB);
    CHECK(mlockall(which) == 0);
}

static void hold_locked(size_t total_bytes, size_t least_bytes)
{
    void *list = written_list(total_bytes, least_bytes);
    CHECK(status_bytes("VmLck") >= (int64_t)total_bytes / 2);
    free_list(list);
}

static void all_memory_can_be_locked(void)
{
    lock_memory(MCL_CURRENT | MCL_FUTURE);
    hold_locked(MIB, 512);
}

static void used_heap_can_be_locked(void)
{
    free_list(written_list(16 * MIB, 2000));
    all_memory_can_be_locked();
}

static void locked_heap_can_grow(void)
{
    use_every_size();
    lock_memory(MCL_FUTURE);
    for (size_t least_bytes = 512 * KIB; least_bytes >= 128; least_bytes /= 8)
        hold_locked(5 * MIB, least_bytes);
}

static void *work_in_locked_memory(void *unused)
{
    void *list = written_list(64 * KIB, 1000);
    pthread_barrier_wait(&turn);
    free_list(list);
    return unused;
}

static void threads_work_in_locked_memory(void)
{
    pthread_t threads[4];
    pthread_barrier_init(&turn, NULL, COUNT_OF(threads));
    lock_memory(MCL_CURRENT | MCL_FUTURE);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_lean_thread(work_in_locked_memory, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join(threads[i]);
}

static void refused_lock_changes_nothing(void)
{
    lock_memory(MCL_FUTURE);
    CHECK(malloc(20 * MIB) == NULL);
    CHECK(mlockall(MCL_CURRENT) == 0);
    void *unlocked = mapped(64 * MIB, PROT_READ);
    int64_t locked_bytes = status_bytes("VmLck");
    CHECK(unlocked && locked_bytes > 0 && mlockall(MCL_CURRENT) < 0 && errno == ENOMEM);
    CHECK(status_bytes("VmLck") == locked_bytes);
    CHECK(munmap(unlocked, 64 * MIB) == 0);
}

static void huge_block_shrinks_under_a_limit(void)
{
    void *block = untouched(200 * MIB);
    set_limit(RLIMIT_AS, status_bytes("VmSize") + 2 * MIB);
    free(resized(block, 20 * MIB));
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(refused_lock_changes_nothing),
               STORY(huge_block_shrinks_under_a_limit), STORY(holes_in_the_heap_make_few_mappings),
               STORY(limit_can_be_used_again_and_again), STORY(own_address_limit_can_be_used),
               STORY(own_data_limit_can_be_used), STORY(limit_set_after_a_big_heap_can_be_used),
               STORY(limit_from_outside_can_be_used), STORY(medium_blocks_fill_the_limit),
               STORY(large_blocks_fill_the_limit), STORY(mappings_fill_the_limit),
               STORY(first_calls_of_threads_find_no_room), STORY(all_memory_can_be_locked),
               STORY(used_heap_can_be_locked), STORY(locked_heap_can_grow),
               STORY(threads_work_in_locked_memory));
    end_story();
}
