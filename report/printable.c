#include "report/printable.h"

#include <glib.h>

char *printable(const char *text)
{
    size_t capacity = (text ? strlen(text) : 0) * strlen("\\xNN") + 1;
    struct writer out = writer_to_text(g_malloc(capacity), capacity);
    write_escaped(&out, text);
    return out.buffer;
}

char *printable_without(const char *text, const char *reserved)
{
    g_autofree char *escaped = printable(text);
    GString *result = g_string_new(NULL);
    for (const char *at = escaped; *at; at++) {
        if (strchr(reserved, *at))
            g_string_append_printf(result, "\\x%02x", (unsigned char)*at);
        else
            g_string_append_c(result, *at);
    }
    return g_string_free(result, FALSE);
}

char *phrase_of(void (*write)(struct writer *, const struct process *),
                const struct process *process)
{
    struct writer out = writer_to_text(g_malloc(KIB), KIB);
    write(&out, process);
    return out.buffer;
}
