/* Allocates before any constructor (first from inside atexit) and frees after main has returned.
 * 1,000 blocks of 4,001 bytes stay live; the linked library's 500 of 3,001 bytes must not. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>

enum { HANDLERS = 40, KEYS = 40 };

int plugin_blocks_held(void);

static int handlers_run;
static char *early_text;

static void count_handler(void)
{
    if (++handlers_run == HANDLERS)
        say("all exit handlers ran");
}

static void before_constructors(void)
{
    /* glibc has static room for 32 keys and 32 handlers, and calls calloc for more. */
    pthread_key_t key;
    for (int i = 0; i < KEYS; i++)
        CHECK(pthread_key_create(&key, NULL) == 0);
    for (int i = 0; i < HANDLERS; i++)
        CHECK(atexit(count_handler) == 0);
    CHECK(pthread_setspecific(key, &handlers_run) == 0);
    CHECK(dlsym(RTLD_DEFAULT, "no_such_function") == NULL);
    early_text = strdup("early");
    leave_live(1000, 4001);
}

__attribute__((used, section(".preinit_array"))) static void (*hook)(void) = before_constructors;

int main(void)
{
    CHECK(early_text != NULL);
    early_text = realloc(early_text, 100000);
    CHECK(early_text != NULL && strcmp(early_text, "early") == 0);
    free(early_text);
    CHECK(plugin_blocks_held() == 500);
    say("early blocks intact");
    return 0;
}
