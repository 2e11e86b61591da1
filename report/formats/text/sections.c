#include "report/formats/text/sections.h"

#include "stats/text/paragraph.h"

#include <glib.h>

void write_section_title(struct writer *out, const char *title, const char *note)
{
    write_text(out, "\n");
    write_inked(out, INK_STRONG, title);
    write_text(out, " ");
    for (int column = text_columns(title) + 1; column < SCREEN_COLUMNS; column++)
        write_text(out, out->style.unicode ? "─" : "-");
    write_text(out, "\n");
    if (note)
        write_paragraph(out, "", 0, note);
}

void write_remark(struct writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_text(out, "\n");
    write_paragraph(out, "", 0, text);
}

void write_sections(struct writer *out, const struct process *process)
{
#define WRITE_SECTION(name) write_##name##_section(out, process);
    SECTIONS(WRITE_SECTION)
}
