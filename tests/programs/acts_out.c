/* Does what its arguments say, in pairs:
 *   phase NAME, task NAME   end the one that is open, and begin this one
 *   keep BYTES, lose BYTES  allocate a block for good, with or without a pointer to it
 *   spike BYTES             allocate a block and free it
 *   overlap FILE            hold two blocks of 1 MB, together if the first line of FILE is "y";
 *                           that line is then taken off
 *   fork BYTES              keep that much in a child
 */
#include "heaptally.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_KEPT = 64, OVERLAP_BYTES = 1000000 };

void *kept[MOST_KEPT];

static void keep_block(size_t bytes)
{
    static int count;
    kept[count++ % MOST_KEPT] = malloc(bytes);
}

static void lose_block(size_t bytes)
{
    static void *volatile latest;
    latest = malloc(bytes);
    if (latest)
        latest = NULL;
}

static void spike(size_t bytes)
{
    free(malloc(bytes));
}

static void overlap(const char *path)
{
    char lines[256];
    int file = open(path, O_RDWR);
    ssize_t length = read(file, lines, sizeof lines);
    if (length < 2 || pwrite(file, lines + 2, (size_t)length - 2, 0) < 0 ||
        ftruncate(file, length - 2) != 0)
        abort();
    void *first = malloc(OVERLAP_BYTES);
    if (lines[0] == 'y')
        spike(OVERLAP_BYTES);
    free(first);
    if (lines[0] != 'y')
        spike(OVERLAP_BYTES);
}

static void keep_in_child(size_t bytes)
{
    if (fork() == 0) {
        keep_block(bytes);
        exit(0);
    }
    wait(NULL);
}

static const char *open_scope = "";

static void enter(const char *kind, const char *name)
{
    if (strcmp(open_scope, "phase") == 0)
        heaptally_phase_end();
    if (strcmp(open_scope, "task") == 0)
        heaptally_task_end(NULL);
    open_scope = kind;
    if (strcmp(kind, "phase") == 0)
        heaptally_phase_begin(name);
    if (strcmp(kind, "task") == 0)
        heaptally_task_begin(name);
}

int main(int count, char **words)
{
    for (int i = 1; i + 1 < count; i += 2) {
        size_t bytes = strtoul(words[i + 1], NULL, 10);
        if (strcmp(words[i], "keep") == 0)
            keep_block(bytes);
        else if (strcmp(words[i], "lose") == 0)
            lose_block(bytes);
        else if (strcmp(words[i], "spike") == 0)
            spike(bytes);
        else if (strcmp(words[i], "overlap") == 0)
            overlap(words[i + 1]);
        else if (strcmp(words[i], "fork") == 0)
            keep_in_child(bytes);
        else
            enter(words[i], words[i + 1]);
    }
    enter("", "");
    return 0;
}
