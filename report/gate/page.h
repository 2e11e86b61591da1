/* A check as an HTML page. */
#pragma once

#include "report/gate/gate.h"

/* For a gate that reached a judgement: the diff of the baseline and the latest run or, without a
 * baseline, that run's own page. */
void gate_write_page(struct writer *out, const struct gate *gate);
