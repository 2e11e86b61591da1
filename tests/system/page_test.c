#include "report/analysis/change.h"
#include "report/arrays.h"
#include "tests/support/browser.h"
#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#include <math.h>

#define SERVER SOURCE("tests/fixtures/server.v1.json")
#define BOXES "'.flame > div > div'"
#define BOX(name) "find(" BOXES ", '" name "')"
#define BUTTON(label) "find('button', '" label "')"

#define assert_shows(expression, expected) \
    ck_assert_str_eq(browser_value(browser, expression), expected)

static struct browser *open_page(const char *html)
{
    file_put("page.html", html);
    return browser_open("page.html");
}

TEST(the_flame_graph_zooms_searches_and_keeps_odd_names_as_text)
{
    struct browser *browser = open_page(REPORT("-f", "html", known_heap_profile("a.json", 700000)));
    assert_shows("document.title", "known_heap – heaptally");
    assert_shows("texts('.tile strong').split('|').slice(0, 3)", "977 KiB,293 KiB,102");
    assert_shows("texts(" BOXES ")", "all|main|parse_input|load_index|" ODD_FUNCTION);
    assert_shows(BOX("parse_input") ".style.width", "70%");
    assert_shows("all('.heatmap td.name')[0].textContent", "\"a\\b\";#</script><b>\n\\xff");
    assert_shows("all('b').length", "0");

    browser_click(browser, BOX("parse_input"));
    assert_shows("texts(" BOXES ")", "all|main|parse_input|" ODD_FUNCTION);
    assert_shows(BOX("parse_input") ".style.width", "100%");
    browser_click(browser, "find('button:not([hidden])', 'Reset zoom')");
    assert_shows(BOX("parse_input") ".style.width", "70%");

    browser_click(browser, "all('input')[0]");
    browser_type(browser, "LOAD_");
    assert_shows("texts('.match, .matched')", "293 KiB match, 30%|load_index");
    browser_click(browser, BUTTON("Temporary"));
    assert_shows("texts('.functions tbody tr:first-child :is(button, .leading)')", "churn|100");

    browser_click(browser, BUTTON("Dark"));
    assert_shows("getComputedStyle(document.body).colorScheme", "dark");
    ck_assert_str_eq(browser_noise(browser), "");

    /* The policy holds, and the test would have noticed. */
    browser_value(browser, "document.body.append(Object.assign(new Image(), {src: 'a.png'}))");
    WAIT_UNTIL(strstr(browser_noise(browser), "Content Security Policy"));
}

TEST(the_picker_opens_a_process_with_its_timeline_and_sections)
{
    const char *edit = ".[0].processes += .[1].processes | .[0] | .processes[1].host = \"web2\" | "
                       ".processes[0] += {host: \"web1\", residency: {rss_bytes: 6291456, "
                       "live_bytes: 2097152, file_bytes: 5242880, untouched_bytes: 1048576}, "
                       "leaks: {lost_bytes: 500, lost_blocks: 5, suppressed_bytes: 200, "
                       "suppressed_blocks: 2}}";
    const char *known = known_heap_profile("a.json", 700000);
    file_put("two.json", assert_status(RUN("jq", "--slurp", edit, SERVER, known), 0)->out);
    struct browser *browser = open_page(REPORT("-f", "html", "two.json"));
    assert_shows("texts('h2')", "Footprint|Processes|Call stacks");
    assert_shows("texts('option').replace(/pid \\d+/g, 'pid')",
                 "All processes|server (pid, web1): 8.00 MiB|known_heap (pid, web2): 977 KiB");

    browser_click(browser, BUTTON("server"));
    assert_shows("texts('h1, h2')", "server|Footprint|Call stacks|Phase by arena|Phase by tag|"
                                    "Resident memory|Sizes|Lifetimes|Allocator pauses");
    assert_shows("texts('.tile:last-child')", "Lost300 Bin 3 blocks, 200 B suppressed");
    assert_shows("texts('.heatmap tbody tr').split('|').slice(0, 2)",
                 "serve6.00 MiB–6.00 MiB,load–2.00 MiB2.00 MiB");
    assert_shows("texts('.grid tbody tr')", "Live heap2.00 MiB33%|Allocated, but not resident-1.00 "
                                            "MiB|Mapped files, code included5.00 MiB83%");

    const char *shown =
        "(x => [x.min > 1e9, x.max < 3.5e9])(Chart.getChart(all('canvas')[0]).scales.x)";
    assert_shows(shown, "false,false");
    browser_drag(browser, "all('canvas')[0]", 40, 70);
    assert_shows(shown, "true,true");
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(a_diff_is_coloured_by_growth)
{
    const char *old = known_heap_profile("old.json", 700000);
    const char *new = known_heap_profile("new.json", 1400000);
    struct browser *browser =
        open_page(quiet_output(ARGS(HEAPTALLY, "diff", "-f", "html", old, new)));
    assert_shows("texts('.tile.worse')", "Peak heap+684 KiB977 KiB → 1.62 MiB, +70.0%|"
                                         "Allocated+684 KiB1.05 MiB → 1.72 MiB, +63.6%");
    assert_shows("texts('.changes th:first-child')", "Call site|Phase|Tag");
    assert_shows("texts('.flame .grew')", "all|main|parse_input|" ODD_FUNCTION);
    assert_shows("texts('.flame .plain')", "load_index");
    browser_click(browser, BUTTON("Old"));
    assert_shows(BOX("parse_input") ".style.width", "70%");
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(only_uncertain_figures_are_marked)
{
    assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, PROGRAM("drips"), "deep"), 0);
    struct browser *browser = open_page(REPORT("-f", "html", PROFILES));
    assert_shows("texts('.functions .leading')", "57.2 MiB|~188 KiB");
    assert_shows("texts('.detail strong')", "57.4 MiB, 100%");
    browser_click(browser, BUTTON("leak"));
    assert_shows("texts('.matched')", "~188 KiB match, <1%");
    browser_click(browser, BOX("main"));
    assert_shows("texts('.detail strong')", "~57.4 MiB, 100%");
    ck_assert_str_eq(browser_noise(browser), "");
}

/* 120,000 calls: 12 that all go through, then 1,200 towers of 100, the last of them the widest. */
static const char *deep_profile(void)
{
    const char *sites =
        "def frame: {module: \"app\", function: .}; [range(1200) as $tower | "
        "{frames: [(range(100) | \"f\\(99 - .)\"), \"tower\\($tower)\", (range(12) | "
        "\"trunk\\(.)\") "
        "| frame], at_peak_bytes: (if $tower == 1199 then 1000000 else $tower end)}]";
    const char *profile = textf("{format: \"heaptally-profile\", version: 1, processes: "
                                "[{program: \"app\", totals: {}, sites: (%s)}]}",
                                sites);
    file_put("deep.json", assert_status(RUN("jq", "-cn", profile), 0)->out);
    return "deep.json";
}

TEST(a_large_graph_is_cut_folded_and_drawn_as_it_scrolls)
{
    struct browser *browser = open_page(REPORT("-f", "html", deep_profile()));
    assert_contains(browser_value(browser, "texts('.note')"), "less than 0.0123% are left out");
    assert_shows("texts('.detail strong')", "1.64 MiB, 100%");
    assert_shows("texts(" BOXES ").split('|').slice(1, 5)",
                 "10 common callers are folded here; click to show them,trunk1,trunk0,tower1199");
    browser_click(browser, BOX("folded"));
    assert_shows("texts(" BOXES ").split('|').slice(1, 3)", "trunk11,trunk10");
    assert_shows(BOX("f99"), "undefined");
    browser_value(browser, "all('.flame')[0].scrollTop = 1e6");
    WAIT_UNTIL(strstr(browser_value(browser, "texts(" BOXES ")"), "f99"));
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(a_profile_with_nothing_in_it_still_has_a_page)
{
    file_put("bare.json", "{\"format\": \"heaptally-profile\", \"version\": 1, \"processes\": "
                          "[{\"program\": \"ls\", \"totals\": {}}]}");
    struct browser *browser = open_page(REPORT("-f", "html", "bare.json"));
    assert_shows("texts('h1, h2, .card p')", "ls|Call stacks|No call stacks were taken.");
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(the_page_names_no_host_or_folder_and_credits_its_charts)
{
    const char *edit = ".processes[0].host = \"secret-host\"";
    file_put("b.json", RUN("jq", edit, known_heap_profile("a.json", 1))->out);
    const char *html = REPORT("-f", "html", "b.json");
    ck_assert(!strstr(html, "secret-host") && !strstr(html, SOURCE_FOLDER));
    ck_assert(strstr(html, "Chart.js Contributors\n * Released under the MIT License"));
}

/* Around every power of 2 and of 10, where a digit or a unit rounds over, and at random. All are
 * exact in a double. */
static GArray *telling_values(void)
{
    static const double edges[] = {1, 1.005, 1.0625, 1.125, 1.5,   3.6,
                                   6, 1.728, 9.995,  10.5,  99.95, 999.5};
    GArray *values = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int power = 0; power < 53 + 16; power++) {
        double unit = power < 53 ? ldexp(1, power) : pow(10, power - 53);
        for (size_t i = 0; i < 2 * COUNT_OF(edges); i++) {
            double edge = i < COUNT_OF(edges) ? edges[i] : g_rand_double_range(random, 1, 10);
            for (int near = -1; near <= 1 && edge * unit < 0x1p52; near++)
                g_array_append_vals(values, &(int64_t){llround(edge * unit) + near}, 1);
        }
    }
    return values;
}

TEST(the_page_writes_every_unit_as_the_text_does)
{
    struct browser *browser = open_page(REPORT("-f", "html", SERVER));
    g_autoptr(GArray) values = telling_values();
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH_ITEM (const int64_t, value, values)
        g_string_append_printf(list, "%ld,", *value);
    g_auto(GStrv) lines = g_strsplit(
        browser_value(
            browser,
            textf("[%s].map(n => [asBytes(n), asBytes(-n), asChange(n, asBytes), asCount(-n), "
                  "asShortCount(n), asRoughCount(n), asDuration(n), asShare(n, 1000), "
                  "asShare(1024, n), "
                  "asGrowth(1024, n)].join('|')).join(';')",
                  list->str)),
        ";", 0);
    ck_assert_uint_eq(g_strv_length(lines), values->len);
    for (guint i = 0; i < values->len; i++) {
        int64_t n = g_array_index(values, int64_t, i);
        ck_assert_str_eq(
            lines[i],
            textf("%s|%s|%s|%s|%s|%s|%s|%s|%s|%s", as_bytes(n).text, as_bytes(-n).text,
                  as_bytes_change(n).text, as_count(-n).text, as_short_count(n).text,
                  as_rough_count(n).text, as_duration(n).text, as_share(n, 1000).text,
                  as_share(1024, n).text,
                  n == 1024 ? "<0.1%" : as_growth(&(struct change){.old = 1024, .new = n}).text));
    }
}
