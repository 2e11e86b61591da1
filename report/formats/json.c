#include "report/formats/format.h"
#include "stats/text/profile_json.h"

void format_json(const struct profile *profile, const struct format_options *options,
                 struct writer *out)
{
    (void)options;
    AUTO_RELEASED struct scratch scratch = {0};
    profile_write_json(out, profile, &scratch);
}
