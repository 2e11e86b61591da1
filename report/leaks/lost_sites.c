#include "report/leaks/lost_sites.h"

#include "report/sites/site_text.h"

bool has_losses(const struct profile *profile)
{
    FOR_EACH (process, profile->processes)
        if (process->leaks.lost_bytes > process->leaks.suppressed_bytes)
            return true;
    return false;
}

void lost_sites_write(struct writer *out, const struct profile *profile,
                      struct site_options options, struct text_style style)
{
    /* A report that was asked for this ranking has it already. */
    if (!has_losses(profile) || site_options_metric(&options, SITE_PEAK) == SITE_LOST)
        return;
    options.sort = 1 + SITE_LOST;
    sites_write_text(out, profile, &options, style);
}
