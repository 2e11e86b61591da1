/* Stories for callgrind, which dumps a count of instructions under each label. */
#include "heaptally.h"
#include "tests/harm/story.h"

#include <valgrind/callgrind.h>

/* From the fork to the end of the child's first malloc and free. */
static void measure_fork(const char *label, void *inherited)
{
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
    pid_t child = fork();
    if (child == 0) {
        untouched(24);
        free(inherited);
        CALLGRIND_DUMP_STATS_AT(label);
        CALLGRIND_STOP_INSTRUMENTATION;
        _exit(0);
    }
    CALLGRIND_STOP_INSTRUMENTATION;
    CHECK(wait_for(child) == 0);
}

/* One child in sixteen, by chance, also looks through the records of other processes. */
static void forks(void)
{
    enum { TRIES = 4 };
    void *few = written_list(64 * KIB, 16);
    for (int i = 0; i < TRIES; i++)
        measure_fork("few", few);
    void *many = written_list(2 * MIB, 16);
    for (int i = 0; i < TRIES; i++)
        measure_fork("many", many);
    free_list(many);
    free_list(few);
}

enum { MOST_NAMES = 1000 };

static void allocate_under_tags(int names, int calls)
{
    static char texts[MOST_NAMES][16];
    for (int i = 0; i < calls; i++) {
        char *name = texts[i % names];
        if (!*name)
            snprintf(name, sizeof texts[0], "page %03d", i % names);
        heaptally_tag_begin(name);
        free(untouched(32));
        heaptally_tag_end();
    }
}

static void measure_tags(const char *label, int names)
{
    allocate_under_tags(names, 3 * names);
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
    allocate_under_tags(names, 5 * MOST_NAMES);
    CALLGRIND_DUMP_STATS_AT(label);
    CALLGRIND_STOP_INSTRUMENTATION;
}

static void tags(void)
{
    measure_tags("few", 8);
    measure_tags("many", MOST_NAMES);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(forks), STORY(tags));
    end_story();
}
