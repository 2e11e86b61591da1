#include "report/formats/text/sections.h"

#include "stats/text/paragraph.h"

#include <glib.h>

void write_section_title(const struct page *page, const char *title, const char *note)
{
    write_text(page->out, "\n");
    write_inked(page->out, page->style, INK_STRONG, title);
    write_text(page->out, " ");
    for (int column = text_columns(title) + 1; column < SCREEN_COLUMNS; column++)
        write_text(page->out, page->style.unicode ? "─" : "-");
    write_text(page->out, "\n");
    if (note)
        write_paragraph(page->out, "", 0, note);
}

void write_remark(const struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_text(page->out, "\n");
    write_paragraph(page->out, "", 0, text);
}

void write_sections(const struct page *page)
{
#define WRITE_SECTION(name) write_##name##_section(page);
    SECTIONS(WRITE_SECTION)
}
