#pragma once

#include "report/input/records.h"

/* Takes over the terminal until the user quits. With no record it starts at the list. */
bool screen_run(const struct found_record *record, int64_t interval_us, GError **error);
