#include "interpose/platform/environment.h"

#include "interpose/platform/console.h"
#include "interpose/platform/sandbox.h"
#include "stats/host/sys.h"

#include <sys/auxv.h>

struct settings shim_settings;

bool is_privileged(void)
{
    return getauxval(AT_SECURE);
}

char *const *first_arguments(void)
{
    return (char *const *)__libc_stack_end + 1;
}

char *const *first_environment(void)
{
    static char *const none[] = {NULL};
    return is_privileged() ? none : first_arguments() + *(const long *)__libc_stack_end + 1;
}

void environment_boot(void)
{
    char text[PAGE_BYTES];
    struct writer warnings = writer_to_text(text, sizeof text);
    settings_from_environment(&shim_settings, first_environment(), &warnings);
    sandbox_boot(first_environment(), shim_settings.leaks);
    console_start(first_environment());
    console_write(text);
}
