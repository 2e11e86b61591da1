/* Each NAME_fuzz.c here is a libFuzzer target for one reader. scripts/fuzz runs them. */
#pragma once

#include "report/formats/format.h"
#include "report/sites/site_options.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever a reader accepts, every format must be able to show. */
static inline void write_every_format(const struct profile *profile)
{
    static int nowhere;
    static char buffer[1 << 16];
    if (!nowhere)
        nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; format_names[i]; i++) {
        struct writer out = writer_to_file(nowhere, buffer, sizeof buffer);
        formats[i].write(profile, &(struct format_options){.sites = &(struct site_options){0}},
                         &out);
    }
}
