/* Saving the reports of a check, beside the text that it prints. */
#pragma once

#include "report/check/check.h"

/* A path is NULL if that report is not wanted, and "-" for stdout. */
struct report_requests {
    const char *junit;
    const char *markdown;
    const char *json;
    const char *html;
    bool github;
};

/* Stops at the first that fails. None may replace the baseline or the budget. */
bool reports_save(const struct report_requests *wanted, const struct check *check, GError **error);
