#include "report/formats/text/sections.h"
#include "report/formats/text/site_text.h"

void write_limit_section(struct writer *out, const struct process *process)
{
    const struct limit_event *limit = &process->limit;
    if (!limit->measured || limit->stack == NO_NODE)
        return;
    /* The request may never have been granted, so it is named as a site of its own. */
    struct site_row request = {.node = limit->stack, .phase = NO_PHASE};
    struct process asker = *process;
    asker.sites.rows.rows = &request;
    asker.sites.rows.count = 1;
    g_autoptr(Blame) blame = blame_new(&(struct profile){{&asker, 1}}, &(struct site_options){0});

    g_autofree char *note = g_strdup_printf("The request for %s that met the limit came from:",
                                            as_bytes(limit->request_bytes).text);
    write_section_title(out, "Limit", note);
    for (const struct stack *at = blame->sites.rows->full_stack; at; at = at->caller) {
        write_text(out, "  ");
        write_frame(out, at->frame, INK_PLAIN);
        write_text(out, "\n");
    }
}
