#pragma once

#include "tests/support/test.h"

/* Makes ./main from main.go. The cache outlives the test, since the runtime is slow to compile. */
static inline void go_build(const char *flag)
{
    assert_status(
        JOB_RUN(.argv = ARGS("go", "build", flag, "main.go"),
                .env = ARGS("GOCACHE=" BUILD_FOLDER "/go-cache", "GOFLAGS=-buildvcs=false"),
                .timeout_seconds = 120),
        0);
}
