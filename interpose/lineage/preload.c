#include "interpose/lineage/preload.h"

#include "interpose/lineage/image.h"
#include "interpose/platform/console.h"
#include "stats/host/probe.h"
#include "stats/strings.h"
#include "stats/text/paragraph.h"
#include "stats/text/phrases.h"

/* They start their command in a child. */
static bool is_wrapper(const char *program)
{
    static const char *const wrappers[] = {"sudo", "doas", "su", "runuser"};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (strcmp(program, wrappers[i]) == 0)
            return true;
    return false;
}

bool preload_is_dropped(char *const *environment)
{
    /* exec itself answers a wild pointer with an error. */
    return image.is_in_environment &&
           (!environment || (is_readable((uintptr_t)environment) && !names_shim(environment)));
}

void preload_explain_drop(const char *path, bool is_root)
{
    if (image.run_pid || shim_settings.quiet || !(is_root || is_wrapper(image.program)))
        return;
    char text[3 * NAME_BYTES];
    struct writer line = writer_to_text(text, sizeof text);
    write_text(&line, "heaptally: ");
    write_clipped(&line, base_name(path ? path : "a program"), NAME_COLUMNS);
    write_text(&line, " is not measured: ");
    write_clipped(&line, image.program, NAME_COLUMNS);
    write_text(&line, " starts it without LD_PRELOAD\n");
    console_write(text);
}
