#pragma once

#include "stats/text/writer.h"

/* Writes the figures of this user's running processes as they are now, for Prometheus. */
void metrics_write(struct writer *out);
