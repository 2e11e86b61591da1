/* What every part of a text on one process needs. */
#pragma once

#include "report/output/style.h"
#include "stats/profile.h"
#include "stats/scratch.h"

struct page {
    struct writer *out;
    struct text_style style;
    const struct process *process;
    struct scratch *scratch;
};
