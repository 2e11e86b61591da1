#include "report/formats/text/sections.h"
#include "report/formats/text/site_text.h"

void write_limit_section(const struct page *page)
{
    const struct limit_event *limit = &page->process->limit;
    if (!limit->measured || limit->stack == NO_NODE)
        return;
    /* The request may never have been granted, so it is named as a site of its own. */
    struct site_row request = {.node = limit->stack, .phase = NO_PHASE};
    struct process process = *page->process;
    process.sites.rows.rows = &request;
    process.sites.rows.count = 1;
    g_autoptr(Blame) blame = blame_new(&(struct profile){{&process, 1}}, &(struct site_options){0});

    g_autofree char *note = g_strdup_printf("The request for %s that met the limit came from:",
                                            as_bytes(limit->request_bytes).text);
    write_section_title(page, "Limit", note);
    for (const struct stack *at = blame->sites.rows->full_stack; at; at = at->caller) {
        write_text(page->out, "  ");
        write_frame(page->out, page->style, at->frame, INK_PLAIN);
        write_text(page->out, "\n");
    }
}
