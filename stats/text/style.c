#include "stats/text/style.h"

#include "stats/host/sys.h"
#include "stats/strings.h"

#include <string.h>
#include <sys/ioctl.h>

static bool is_set(const char *value)
{
    return value && *value;
}

static bool locale_is_utf8(char *const *environment)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *locale = environment_value(environment, names[i]);
        if (is_set(locale))
            return strstr(locale, "UTF") || strstr(locale, "utf");
    }
    return false;
}

struct text_style text_style_for(int fd, char *const *environment)
{
    struct winsize size;
    const char *terminal = environment_value(environment, "TERM");
    bool wanted = !is_set(environment_value(environment, "NO_COLOR")) && is_set(terminal) &&
                  strcmp(terminal, "dumb") != 0;
    return (struct text_style){.colour = wanted && SYS(ioctl, fd, TIOCGWINSZ, &size) == 0,
                               .unicode = locale_is_utf8(environment)};
}

void write_ink(struct writer *out, enum ink ink)
{
    static const char *const codes[] = {[INK_PLAIN] = "0",
                                        [INK_STRONG] = "1",
                                        [INK_FAINT] = "2",
                                        [INK_GRAPH] = "36",
                                        [INK_WARNING] = "33"};
    if (out->style.colour)
        write_format(out, "\033[%sm", codes[ink]);
}

void write_inked(struct writer *out, enum ink ink, const char *text)
{
    write_ink(out, ink);
    write_escaped(out, text);
    write_ink(out, INK_PLAIN);
}
