/* Each NAME_fuzz.c here is a libFuzzer target for one reader. scripts/sanitize runs them. */
#pragma once

#include "report/analysis/site_options.h"
#include "report/diff/diff.h"
#include "report/formats/format.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever a reader accepts, every format must be able to show, and diff to compare. */
static inline void write_every_format(const struct profile *profile)
{
    static int nowhere;
    static char buffer[1 << 16];
    if (!nowhere)
        nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct writer out = writer_to_file(nowhere, buffer, sizeof buffer);
    const struct site_options sites = {0};
    for (size_t i = 0; format_names[i]; i++)
        formats[i].write(profile, &(struct format_options){.sites = &sites}, &out);

    struct process empty = {.program = "", .host = "", .sites.mode = STACKS_ALL};
    const struct profile nothing = {{&empty, 1}};
    g_autoptr(Diff) diff = diff_new(&nothing, profile, &sites);
    diff_write_text(&out, diff);
    diff_write_html(&out, diff);
}
