#include "report/input/text_file.h"

#include "stats/text/units.h"

#include <errno.h>
#include <stdio.h>

GString *text_file_read(const char *path, int64_t most_bytes, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    char block[4 * KIB];
    for (size_t count;
         text->len <= (size_t)most_bytes && (count = fread(block, 1, sizeof block, file));)
        g_string_append_len(text, block, (gssize)count);
    int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (cause)
        fail(error, "cannot read %s: %s", path, g_strerror(cause));
    else if (text->len > (size_t)most_bytes)
        fail(error, "%s is larger than %s", path, as_bytes(most_bytes).text);
    else
        return g_steal_pointer(&text);
    return NULL;
}

GStrv text_lines(const char *text, size_t length, GError **error)
{
    if (memchr(text, '\0', length)) {
        fail(error, "it is UTF-16, or not text; save it as UTF-8");
        return NULL;
    }
    g_autoptr(GString) plain = g_string_new_len(text, (gssize)length);
    const char *start = plain->str;
    start += g_str_has_prefix(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    GStrv lines = g_strsplit_set(start, strchr(start, '\n') ? "\n" : "\r", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    return lines;
}
