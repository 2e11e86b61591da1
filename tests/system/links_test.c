/* scripts/check-links, on small manuals whose faults are known. */
#include "tests/support/test.h"

static const struct {
    const char *link;
    const char *complaint;
} links[] = {
    {"../README.md", ""},
    {"rss.md#why-is-rss-high", ""},
    {"#the-peak", ""},
    {"https://example.org/gone.md", ""},
    {"gone.md", "docs/peak.md:2: there is no docs/gone.md\n"},
    {"#why-is-rss-high", "docs/peak.md:2: docs/peak.md has no heading #why-is-rss-high\n"},
    {"rss.md#comment", "docs/peak.md:2: docs/rss.md has no heading #comment\n"},
};

TEST_EACH(a_link_must_lead_to_a_file_and_its_heading, links)
{
    file_put("README.md", "[The peak](docs/peak.md)\n");
    file_put("docs/rss.md", "# Why is `RSS` high?\n```sh\n# comment\n```\n");
    file_put("docs/peak.md", textf("## The peak\nSee [this](%s).\n", links[_i].link));
    struct job *job = RUN(SOURCE("scripts/check-links"), ".");
    ck_assert_str_eq(assert_status(job, *links[_i].complaint ? 1 : 0)->err, links[_i].complaint);
}
