#include "report/errors.h"

#include "stats/text/writer.h"

#include <unistd.h>

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char buffer[4 * KIB];
    struct writer out = writer_to_file(STDERR_FILENO, buffer, sizeof buffer);
    write_text(&out, "heaptally: ");
    write_escaped(&out, message);
    write_text(&out, "\n");
    writer_flush(&out);
}

void note_add(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(notes, sentence, g_str_equal, NULL))
        g_ptr_array_add(notes, g_steal_pointer(&sentence));
}
