/* Makes code at run time, as a JIT compiler does, and lists it in a perf map. It prints the map's
 * path, for the test to remove. */
#include "tests/programs/stories.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARENA_BYTES = 1 << 16, SLOT_BYTES = 64 };

/* Each calls `callee`, with its own other arguments moved up by one. */
typedef void code(void *callee, void *first, void *second);

/* `framed` keeps a frame pointer, and `bare` has none. `wild` puts `first` in its place. */
extern const char framed[], bare[], wild[];
#ifdef __x86_64__
#define CALL "mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; call *%rax;"
__asm__(".pushsection .rodata; .balign 4; .globl framed, bare, wild;"
        "framed: push %rbp; mov %rsp, %rbp; sub $32, %rsp;" CALL "leave; ret;"
        "bare: sub $8, %rsp;" CALL "add $8, %rsp; ret;"
        "wild: push %rbp; mov %rsi, %rbp;" CALL "nop; pop %rbp; ret;"
        ".skip 64; .popsection");
#else
#define CALL "mov x3, x0; mov x0, x1; mov x1, x2; blr x3;"
__asm__(".pushsection .rodata; .balign 4; .globl framed, bare, wild;"
        "framed: stp x29, x30, [sp, -16]!; mov x29, sp;" CALL "nop; ldp x29, x30, [sp], 16; ret;"
        "bare: stp x29, x30, [sp, -16]!; mov x29, sp;" CALL "ldp x29, x30, [sp], 16; ret;"
        "wild: stp x29, x30, [sp, -16]!; mov x29, x1;" CALL "nop; ldp x29, x30, [sp], 16; ret;"
        ".skip 64; .popsection");
#endif

static char *arena;
static char path[64];
static FILE *map;
static void *volatile kept;

static void open_map(void)
{
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    umask(022);
    if (!(map = fopen(path, "wx")))
        err(1, "%s", path);
    dprintf(STDOUT_FILENO, "%s\n", path);
}

static code *compile(const char *model, size_t slot, size_t skip, const char *name)
{
    if (!arena)
        arena = mmap(NULL, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *start = arena + slot * 2 * SLOT_BYTES + skip;
    mprotect(arena, ARENA_BYTES, PROT_READ | PROT_WRITE);
    memcpy(start, model, SLOT_BYTES);
    mprotect(arena, ARENA_BYTES, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(start, start + SLOT_BYTES);
    fprintf(map, "%lx %x %s\n", (uintptr_t)start, SLOT_BYTES, name);
    return (code *)(uintptr_t)start;
}

static void make_array(void)
{
    kept = malloc(4000000);
}

static void interpret(code *function)
{
    function(make_array, NULL, NULL);
}

static void run_script(void)
{
    code *outer = compile(framed, 0, 0, "JS:*main /srv/app.js:7:3");
    code *inner = compile(framed, 1, 0, "JS:~load /srv/app.js:2:14");
    code *python = compile(bare, 2, 0, "py::Cache.fill:/srv/cache.py");
    fflush(map);
    outer(inner, make_array, NULL);
    outer(interpret, python, NULL);
}

static void scripts(void)
{
    run_script();
}

static void *thread_main(void *unused)
{
    run_script();
    return unused;
}

static void in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
}

static void waiting(void)
{
    run_script();
    dprintf(STDOUT_FILENO, "ready\n");
    pause();
}

static void unflushed(void)
{
    interpret(compile(framed, 0, 0, "late"));
}

static void forked(void)
{
    code *inherited = compile(framed, 0, 0, "parents");
    fflush(map);
    if (fork() == 0) {
        open_map();
        code *own = compile(framed, 1, 0, "childs");
        fflush(map);
        inherited(own, make_array, NULL);
    }
    wait(NULL);
}

static void reused(void)
{
    const char *const names[] = {"first", "second", "third", "fourth"};
    for (size_t i = 0; i < 4; i++) {
        code *function = compile(framed, i / 2, i == 1 ? 4 : 0, names[i]);
        fflush(map);
        interpret(function);
    }
}

static void make_small(void)
{
    free(malloc(1000));
}

static void *open_and_close(void *place)
{
    for (int rights = PROT_READ; mprotect(place, ARENA_BYTES, rights) == 0;)
        rights ^= PROT_READ;
    return NULL;
}

static void garbage(void)
{
    code *function = compile(wild, 0, 0, "wild");
    fflush(map);
    char *fleeting = mmap(NULL, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, open_and_close, fleeting);
    void *heap = calloc(4, sizeof heap);
    void *records[][2] = {{records[0], heap}, {records[2], heap},  {NULL, fleeting + 64},
                          {fleeting, arena},  {NULL, make_array},  {NULL, path},
                          {NULL, records},    {heap, (void *)~0UL}};
    void *others[] = {NULL, (void *)9, heap, fleeting, arena, (void *)~7UL, (void *)(1UL << 63)};
    for (size_t round = 0; round < 500; round++) {
        function(make_small, records[round % 8], NULL);
        function(make_small, others[round % 7], NULL);
    }
}

int main(int count, char **arguments)
{
    open_map();
    TELL_STORY(count, arguments, STORY(scripts), STORY(in_thread), STORY(waiting), STORY(unflushed),
               STORY(forked), STORY(reused), STORY(garbage));
    /* The rest of the line is done to the map, which is $0. */
    char *command;
    if (count > 2 && asprintf(&command, "LD_PRELOAD= sh -c '%s' %s", arguments[2], path) > 0)
        return system(command);
}
