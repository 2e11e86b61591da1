#include "report/analysis/frame.h"

#include <glib.h>
#include <limits.h>

char *frame_place(const struct frame *frame)
{
    char text[PATH_MAX];
    struct writer out = writer_to_text(text, sizeof text);
    frame_write_place(&out, frame);
    return g_strdup(text);
}
