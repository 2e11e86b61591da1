#include "stats/basics.h"
#include "stats/blame/pattern.h"
#include "tests/support/test.h"

static const char *const patterns[] = {
    "",
    "a|b|",
    "_*(ab_)?(a|b)",
    "(.*::)?a(\\[\\])?",
    "a(b(_|:)?|[a-b_]*:)b?",
    "(a|ab)(b|)_",
    "(a(b|_))?.*:",
    "[ab]?[_:]*(a|b)?",
    "((a|b)|_(a)?)?b",
};

TEST_EACH(patterns_match_what_pcre_matches, patterns)
{
    static const char letters[] = "ab_:[]";
    g_autoptr(GRegex) peer = g_regex_new(textf("^(?:%s)$", patterns[_i]), 0, 0, NULL);
    int matched = 0;
    for (int number = 0; number < 60000; number++) {
        char text[16] = "";
        for (int rest = number, length = 0; rest > 0; rest = (rest - 1) / 6)
            text[length++] = letters[(rest - 1) % 6];
        bool matches = pattern_matches(patterns[_i], text);
        if (matches != (bool)g_regex_match(peer, text, 0, NULL))
            ck_abort_msg("'%s' against '%s' gives %d", text, patterns[_i], matches);
        matched += matches;
    }
    ck_assert_int_gt(matched, 0);
}
