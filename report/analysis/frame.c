#include "report/analysis/frame.h"

#include "stats/strings.h"

#include <glib.h>

char *frame_place(const struct frame *frame)
{
    if (*frame->file && frame->line > 0)
        return g_strdup_printf("%s:%ld", base_name(frame->file), frame->line);
    if (*frame->file)
        return g_strdup(base_name(frame->file));
    return g_strdup(*frame->function ? frame->module : "");
}
