/* What a name in a perf map says. Python and V8 put the function's place in it. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/sites.h"

/* Spoils `name`, which may be any bytes. The result has none of ASCII's control characters. */
struct source_line generated_name_parse(char *name, struct scratch *scratch);
