#pragma once

#include "tests/support/emulated.h"

#include <check.h>
#include <glib.h>

/* Generous, since it is only ever reached by a test that fails. */
enum { WAIT_SECONDS = IS_EMULATED ? 300 : 60, WAIT_STEP_MICROSECONDS = IS_EMULATED ? 20000 : 1000 };

/* Evaluates `condition` until it holds, and fails the test if it never does. */
#define WAIT_UNTIL(condition)                                           \
    for (gint64 deadline_ = deadline_after(WAIT_SECONDS); !(condition); \
         g_usleep(WAIT_STEP_MICROSECONDS))                              \
    ck_assert_msg(g_get_monotonic_time() < deadline_, "waited in vain for %s", #condition)

static inline gint64 deadline_after(int seconds)
{
    return g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
}
