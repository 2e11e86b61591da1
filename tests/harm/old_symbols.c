/* Stories of a program that was linked against an old glibc, whose functions behaved differently.
 */
#include "tests/harm/story.h"

#include <spawn.h>

typedef __typeof__(posix_spawn) spawn_function;

spawn_function first_posix_spawn, first_posix_spawnp;
void first_quick_exit(int status);
#ifdef __aarch64__ /* it never had the old posix_spawn */
__asm__(".symver first_quick_exit, quick_exit@GLIBC_2.17");
#else
__asm__(".symver first_posix_spawn, posix_spawn@GLIBC_2.2.5\n"
        ".symver first_posix_spawnp, posix_spawnp@GLIBC_2.2.5\n"
        ".symver first_quick_exit, quick_exit@GLIBC_2.10");
#endif

/* How C++ registers the destructor of a thread_local. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *owner);
extern void *__dso_handle;

/* Returns the error, having checked that the script ran if there was none. */
static int spawn_script(spawn_function *spawn)
{
    char path[] = "./script";
    pid_t child;
    int error = spawn(&child, path, NULL, NULL, (char *[]){path, NULL}, environ);
    CHECK(error || wait_for(child) == W_EXITCODE(42, 0));
    return error;
}

static void only_old_spawn_gives_a_bare_script_to_the_shell(void)
{
    int script = creat("script", 0700);
    print_to(script, "exit 42\n");
    CHECK(close(script) == 0);
#ifndef __aarch64__
    CHECK(spawn_script(first_posix_spawn) == 0);
    CHECK(spawn_script(first_posix_spawnp) == 0);
#endif
    CHECK(spawn_script(posix_spawn) == ENOEXEC);
    CHECK(spawn_script(posix_spawnp) == ENOEXEC);
}

static void destroy(void *object)
{
    (void)object;
    say("destroyed");
}

static void leave_through(void (*leave)(int))
{
    CHECK(__cxa_thread_atexit_impl(destroy, NULL, &__dso_handle) == 0);
    end_story();
    leave(0);
}

static void old_quick_exit_destroys_thread_locals(void)
{
    leave_through(first_quick_exit);
}

static void new_quick_exit_leaves_thread_locals(void)
{
    leave_through(quick_exit);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(only_old_spawn_gives_a_bare_script_to_the_shell),
               STORY(old_quick_exit_destroys_thread_locals),
               STORY(new_quick_exit_leaves_thread_locals));
    end_story();
}
