/* What every part of a text on one process needs. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/text/style.h"

struct page {
    struct writer *out;
    struct text_style style;
    const struct process *process;
    struct scratch *scratch;
};
