#include "tests/support/checks.h"

/* The spike after each loss clears the stack and registers of the lost address. */
#define LOSING(bytes) ACTS, "keep", "5000", "lose", bytes, "spike", "9"

TEST(without_a_limit_nothing_may_be_lost)
{
    assert_status(CHECK("--leaks", ACTS, "keep", "5000"), 0);
    struct job *job = CHECK("--leaks", LOSING("100"));
    assert_says(job, 1, "lost bytes 100 B 0 B FAIL");
    assert_says(job, 1, "100 B lost in lose_block (acts_out.c:");
}

TEST(suppressed_bytes_do_not_count)
{
    file_put("known", "leak:lose_block\n");
    file_put("other", "leak:keep_block\n");
    assert_status(CHECK("--leaks", "--suppressions=known", LOSING("100")), 0);
    assert_status(CHECK("--leaks", "--suppressions=other", LOSING("100")), 1);
    assert_says(CHECK("--leaks", "--suppressions=absent", "true"), 2, "absent");
}

TEST(a_baseline_with_lost_bytes_always_scans)
{
    RECORD("--leaks", LOSING("100"));
    assert_contains(file_text(BASELINE), "lost_bytes = 100\n");
    assert_status(COMPARE(LOSING("100")), 0);
    assert_says(COMPARE(LOSING("110")), 1, "+10 B lost in lose_block");
    assert_status(COMPARE("--tolerance=lost=off", LOSING("110")), 0);
}

TEST(so_does_a_budget_that_limits_them)
{
    file_put("heap.ini", "lost = 100\n");
    assert_status(CHECK("--budget=heap.ini", LOSING("100")), 0);
    assert_status(CHECK("--budget=heap.ini", LOSING("101")), 1);
}

TEST(a_process_that_was_not_scanned_is_no_pass)
{
    assert_says(CHECK("--leaks", "sh", "-c", PROGRAM("hold_then") " 9 kill; exit 0"), 3,
                "hold_then ended without a leak scan");
}
