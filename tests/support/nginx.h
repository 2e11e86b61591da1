#pragma once

#include "tests/support/job.h"

/* Starts a master and two workers under the shim. They answer "page" on 127.0.0.1. */
struct job *nginx_start(int port);

/* The same with no shim. */
struct job *nginx_start_unwatched(int port, const char *const *environment);
