#include "interpose/platform/environment.h"

#include "interpose/platform/console.h"
#include "interpose/platform/sandbox.h"
#include "stats/host/sys.h"

#include <sys/auxv.h>

struct settings shim_settings;

static const long *stand_in;

void environment_stand_in(const long *start)
{
    stand_in = start;
}

bool is_attached(void)
{
    return stand_in != NULL;
}

bool is_privileged(void)
{
    return !stand_in && getauxval(AT_SECURE);
}

static const long *argument_count(void)
{
    return stand_in ? stand_in : __libc_stack_end;
}

char *const *first_arguments(void)
{
    return (char *const *)argument_count() + 1;
}

char *const *first_environment(void)
{
    static char *const none[] = {NULL};
    return is_privileged() ? none : first_arguments() + *argument_count() + 1;
}

void environment_boot(void)
{
    char text[PAGE_BYTES];
    struct writer warnings = writer_to_text(text, sizeof text);
    settings_from_environment(&shim_settings, first_environment(), &warnings);
    sandbox_boot(first_environment(), shim_settings.leaks);
    if (!stand_in)
        console_start(first_environment());
    console_write(text);
}
