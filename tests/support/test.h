/* The one header that a suite includes. A suite is a file of TESTs; it has no main and no list.
 *
 * Each test runs in a process of its own, in an empty folder, with a plain environment. However it
 * ends, the folder is removed and every process that it started is killed. Helpers fail the test
 * instead of returning an error, and what they return is never freed by the caller.
 */
#pragma once

#include "stats/basics.h"
#include "tests/support/files.h"
#include "tests/support/identities.h"
#include "tests/support/job.h"
#include "tests/support/profiles.h"
#include "tests/support/sandbox.h"
#include "tests/support/text.h"
#include "tests/support/wait.h"

#include <check.h>

#define HEAPTALLY BUILD_FOLDER "/heaptally"
#define SHIM BUILD_FOLDER "/libheaptally.so"
#define PROGRAM(name) BUILD_FOLDER "/tests/programs/" name
#define HAZARD(name) BUILD_FOLDER "/tests/hazards/" name
#define SOURCE(path) SOURCE_FOLDER "/" path

/* TEST(freed_block_is_not_live) { ... } */
#define TEST(name) TEST_TIMES(name, 1)

/* One test for each row of an array; the body reads rows[_i]. */
#define TEST_EACH(name, rows) TEST_TIMES(name, COUNT_OF(rows))

#define TEST_TIMES(name, times)                                      \
    static void name(int _i);                                        \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        test_register(&test, (int)(times));                          \
    }                                                                \
    static void name(int _i __attribute__((unused)))

void test_register(const TTest *test, int times);
