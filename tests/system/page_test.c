#include "report/analysis/change.h"
#include "report/arrays.h"
#include "tests/support/browser.h"
#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#include <math.h>

#define SERVER SOURCE("tests/fixtures/server.v1.json")
#define BOXES "'.flame > div > div'"
#define BOX(name) "find(" BOXES ", '" name "')"
#define TAB(label) "find('.holders .switcher:not([hidden]) button', '" label "')"
#define HOLDER(name) "find('.functions button', '" name "')"
#define BUTTON(label) "find('button', '" label "')"

static struct browser *open_page(const char *html)
{
    file_put("page.html", html);
    return browser_open("page.html");
}

static void load_page(struct browser *browser, const char *html)
{
    static int count;
    const char *path = textf("page%d.html", ++count);
    file_put(path, html);
    browser_load(browser, path);
}

/* From an expression for jq, in which `site` makes one from a list of functions, innermost first.
 */
static const char *made_profile(const char *path, const char *processes)
{
    const char *program = textf(
        "def site: {frames: map({module: \"app\", function: .})}; {format: \"heaptally-profile\", "
        "version: 1, processes: [%s | {program: \"app\", totals: {}} + .]}",
        processes);
    file_put(path, assert_status(RUN("jq", "-cn", program), 0)->out);
    return path;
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
    assert_shows("texts('.match, .matched')", "load_index: 293 KiB, 30%|load_index");
    browser_click(browser, TAB("Temporary"));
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
    assert_shows("texts('h2')", "To look at|Footprint|Fleet|Spread over 2 hosts|Processes|Holders");
    assert_shows("texts('option').replace(/pid \\d+/g, 'pid')",
                 "All processes|server (web1, pid): 8.00 MiB|known_heap (web2, pid): 977 KiB");
    assert_shows("find('.spread tr', 'Peak heap').textContent",
                 "Peak heap977 KiB4.48 MiB8.00 MiBweb1");
    browser_click(browser, "find('.spread button', 'web1')");
    assert_shows("texts('.processes button')", "server");
    browser_back(browser);
    browser_click(browser, "find('td button', 'web2')");
    assert_shows("texts('.processes button')", "known_heap");
    browser_back(browser);

    browser_click(browser, "find('.processes button', 'server')");
    assert_shows("texts('h1, h2')", "server|Footprint|Holders|Spans|Phase by arena|Phase by tag|"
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
    browser_back(browser);
    assert_shows(shown, "false,false");
    browser_back(browser);
    assert_shows("texts('h2')", "To look at|Footprint|Fleet|Spread over 2 hosts|Processes|Holders");
    ck_assert_str_eq(browser_noise(browser), "");
}

static void check_the_site_of_each_tab(struct browser *browser)
{
    const char *sites =
        "{totals: {}, leaks: {lost_bytes: (100 * $n), lost_blocks: 1}, sites: [(range(150) as $i | "
        "[\"large\\($i)\"] | site + {at_peak_bytes: (1e6 * $n)}), ([\"busy\"] | site + "
        "{allocations: "
        "(50 * $n)}), ([\"leaky\"] | site + {lost_bytes: (100 * $n), lost_blocks: 1})], stacks: "
        "\"all\"}";
    load_page(browser, quiet_output(ARGS(HEAPTALLY, "diff", "-f", "html",
                                         made_profile("1.json", textf("1 as $n | %s", sites)),
                                         made_profile("3.json", textf("3 as $n | %s", sites)))));
    assert_contains(browser_value(browser, "texts('.functions')"), "50 more sites changed by less");
    browser_click(browser, TAB("Allocations"));
    assert_shows("texts('.functions :is(button, .leading)')", "busy|+100");
    assert_shows("texts('.tile.worse')", "Lost+200 B100 B → 300 B, +200.0%");
    browser_click(browser, "find('.tile button', 'Lost')");
    assert_shows("texts('.functions :is(button, .leading)')", "leaky|+200 B");
    browser_click(browser, HOLDER("leaky"));
    assert_shows("texts('.matched')", "leaky: 100 B → 300 B (+200 B) with callees");
}

TEST(a_diff_is_coloured_by_growth_and_names_the_site_in_each_tab)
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
    browser_click(browser, "find('.stacks button', 'Old')");
    assert_shows(BOX("parse_input") ".style.width", "70%");
    check_the_site_of_each_tab(browser);
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(only_uncertain_figures_are_marked)
{
    assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, PROGRAM("drips"), "deep"), 0);
    struct browser *browser = open_page(REPORT("-f", "html", PROFILES));
    assert_shows("texts('.functions .leading')", "57.2 MiB|~188 KiB");
    assert_shows("texts('.detail strong')", "57.4 MiB, 100%");
    browser_click(browser, HOLDER("leak"));
    assert_shows("texts('.matched')", "leak: ~188 KiB, <1%");
    browser_back(browser);
    browser_click(browser, BOX("main"));
    assert_shows("texts('.detail strong')", "~57.4 MiB, 100%");
    ck_assert_str_eq(browser_noise(browser), "");
}

/* 120,000 calls: 12 that all go through, then 1,200 towers of 100, the last of them the widest. */
static const char *deep_profile(void)
{
    return made_profile(
        "deep.json",
        "{sites: [range(1200) as $tower | [(range(100) | \"f\\(99 - .)\"), \"tower\\($tower)\", "
        "(range(12) | \"trunk\\(.)\")] | site + "
        "{at_peak_bytes: (if $tower == 1199 then 1000000 else $tower end)}]}");
}

#define IS_IN_VIEW(element)                                                              \
    "(box => document.elementFromPoint(box.left + box.width / 2, box.top + 9))(" element \
    ".getBoundingClientRect()) === " element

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

    /* The sums take in the towers that are left out: 1,718,201 bytes in all. */
    browser_value(browser, "all('.flame')[0].scrollTop = 0");
    browser_click(browser, HOLDER("f99"));
    assert_shows("texts('.matched')", "f99: 1.64 MiB, 100%");
    assert_shows(IS_IN_VIEW("all('.match.cursor')[0]"), "true");
    browser_click(browser, "all('input')[0]");
    browser_type(browser, "f9");
    assert_shows("texts('.matched')", "f9: 1.64 MiB, 100% with callees");
    assert_shows(IS_IN_VIEW("all('.match.cursor')[0]"), "true");
    browser_value(browser, "all('input')[0].select()");
    browser_type(browser, "tower1000");
    assert_shows("texts('.matched')", "tower1000: 0.98 KiB, <1% with callees");
    assert_shows(IS_IN_VIEW("all('.match.cursor')[0]"), "true");
    ck_assert_str_eq(browser_noise(browser), "");
}

static void check_a_holder_among_namesakes(struct browser *browser)
{
    load_page(
        browser,
        REPORT("-f", "html",
               made_profile(
                   "a.json",
                   "{sites: [([\"parse\", \"main\"] | site + {at_peak_bytes: 100}), "
                   "([\"parse_all\", \"main\"] | site + {at_peak_bytes: 700}), "
                   "([\"lex\", \"parse\", \"parse\", \"main\"] | site + {at_peak_bytes: 200})]}")));
    browser_click(browser, "all('.functions button').find(e => e.textContent === 'parse')");
    assert_shows("texts('.matched')", "parse: 100 B, 10%; 300 B, 30% with callees");
    assert_shows("texts('.match')", "parse|parse");
    browser_click(browser, "all('input')[0]");
    browser_type(browser, "pars");
    assert_shows("texts('.matched')", "2 functions: 800 B, 80%; 0.98 KiB, 100% with callees");
    browser_type(browser, "e");
    assert_shows("texts('.matched')", "parse: 100 B, 10%; 300 B, 30% with callees");
}

static void check_a_narrow_window(struct browser *browser)
{
    browser_resize(browser, 380);
    load_page(
        browser,
        REPORT("-f", "html",
               made_profile(
                   "b.json",
                   "{totals: {live_blocks: 1}, sites: "
                   "[[\"acme::storage::detail::PartitionedWriteAheadLog::SegmentIndex::rebuild\", "
                   "\"main\"] | site + {at_peak_bytes: 100}]}")));
    assert_contains(browser_value(browser, "texts('.tile')"), "in 1 block|");
    assert_shows("document.documentElement.scrollWidth <= innerWidth", "true");
    assert_shows("all('.functions :is(.scope, .method)').map(e => e.scrollWidth > e.clientWidth)",
                 "true,false");
    assert_matches(browser_value(browser, "texts(" BOXES ")"),
                   "main\\|[\\w:]*SegmentIndex::rebuild$");
    assert_shows("all(" BOXES ").some(e => e.scrollWidth > e.clientWidth)", "false");
    assert_shows("['a::B<c::D, e<f>>::get', 'a::B::operator<<', 'a::run::{lambda#1}::operator()', "
                 "'net/http.(*conn).serve', 'libc.so.6+0x12'].map(name => fitted(name, 11))",
                 "B<…>::get,operator<<,run::{lambda#1}::operator(),serve,libc.so.6+0x12");
}

TEST(holders_have_their_own_sums_and_keep_their_names_in_a_narrow_window)
{
    file_put("bare.json", "{\"format\": \"heaptally-profile\", \"version\": 1, \"processes\": "
                          "[{\"program\": \"ls\", \"totals\": {}}]}");
    struct browser *browser = open_page(REPORT("-f", "html", "bare.json"));
    assert_shows("texts('h1, h2, .card p')", "ls|Holders|No call stacks were taken.");
    check_a_holder_among_namesakes(browser);
    check_a_narrow_window(browser);
    ck_assert_str_eq(browser_noise(browser), "");
}

#define FOCUSED "document.activeElement"
#define CHART "Chart.getChart(all('.timeline canvas')[0])"

static void tab_to(struct browser *browser, const char *element)
{
    for (int i = 0; strcmp(browser_value(browser, textf(FOCUSED " === %s", element)), "true") != 0;
         i++) {
        ck_assert_msg(i < 60, "Tab does not reach %s", element);
        browser_press(browser, "Tab");
    }
}

/* Each spike is in an interval of the timeline that ends in the next phase. */
static void check_spikes_at_the_ends_of_phases(struct browser *browser)
{
    load_page(browser,
              REPORT("-f", "html",
                     made_profile(
                         "a.json",
                         "{duration_ns: 3e9, totals: {peak_bytes: 8192, peak_time_ns: 1001e6}, "
                         "timeline: [[990, 0], [1010, 8192], [1990, 0], [2010, 2048], [3000, 0] | "
                         "{time_ns: (.[0] * 1e6), peak_bytes: .[1], rss_bytes: 1e6}], "
                         "spans: [[\"load\", 0, 1000, 8192], [\"parse\", 1000, 2000, 2048], "
                         "[\"link\", 2000, 2005, 1024], "
                         "[\"emit\", 2005, 3000, 0] | {phase: .[0], start_ns: (.[1] * 1e6), "
                         "end_ns: (.[2] * 1e6), "
                         "peak_bytes: .[3], spike_bytes: .[3]}]}")));
    assert_shows("texts('.tile p').split('|')[0]", "at 1.00 s, in load");
    assert_shows(CHART
                 ".data.datasets[0].data.filter(at => at.y).map(at => at.stretch.phase + at.y)",
                 "load8192,parse2048,link1024");
    assert_shows(CHART ".scales.y.max < 2 * 8192", "true");
    assert_shows("texts('.stretches td:is(:first-child, :last-child)')",
                 "load|8.00 KiB|parse|2.00 KiB|link|1.00 KiB|emit|–");

    browser_click(browser, "find('.stretches button', 'link')");
    assert_shows(CHART ".scales.y.max < 8192", "true");
    for (int zooms = 0; zooms < 4; zooms++) {
        assert_shows("(ticks => ticks.length > 2 && new Set(ticks.map(at => at.label)).size === "
                     "ticks.length)(" CHART ".scales.x.ticks)",
                     "true");
        browser_press(browser, "+");
    }
}

TEST(the_keyboard_reaches_each_spike_and_view_and_back_undoes_them)
{
    file_put("known.supp", "leak:lose_block\nleak:nothing\n");
    assert_status(RUN(HEAPTALLY, "run", "--leaks", "-o", PROFILES, PROGRAM("acts_out"), "keep",
                      "1000000", "lose", "64", "phase", "first", "spike", "3000000", "phase",
                      "second", "spike", "9000000"),
                  0);
    struct browser *browser =
        open_page(REPORT("-f", "html", "--suppressions=known.supp", PROFILES));
    assert_shows("texts('.suppressions td')", "lose_block|64 B|1");
    assert_matches(browser_value(browser, "texts('.readout')"), "in second: Heap 9.54 MiB");

    tab_to(browser, "all('.timeline canvas')[0]");
    for (int i = 0; i < 100 && !strstr(browser_value(browser, "texts('.selected')"), "peak 2"); i++)
        browser_press(browser, "ArrowLeft");
    assert_matches(browser_value(browser, "texts('.readout')"), "in first: Heap 3.81 MiB");
    assert_shows("texts('.functions tbody :is(button, .leading)').split('|').slice(0, 4)",
                 "spike,2.86 MiB,keep_block,977 KiB");

    tab_to(browser, HOLDER("spike"));
    browser_press(browser, "ArrowDown");
    browser_press(browser, "Enter");
    assert_shows("texts('.matched')", "keep_block: 977 KiB, 25%");
    browser_press(browser, "ArrowLeft");
    assert_shows("texts('.detail :is(strong, code)')", "2.86 MiB, 75%|spike");
    browser_press(browser, "Enter");
    assert_shows("texts(" BOXES ")", "all|main|spike");

    browser_back(browser);
    assert_shows("texts(" BOXES ")", "all|main|spike|keep_block");
    browser_back(browser);
    assert_shows("texts('.matched')", "");
    while (*browser_value(browser, "location.hash"))
        browser_back(browser);
    assert_shows("texts('.functions .leading').split('|')[0]", "8.58 MiB");

    check_spikes_at_the_ends_of_phases(browser);
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(the_overview_of_a_build_shows_its_troubles_and_tells_processes_apart)
{
    const char *build = made_profile(
        "build.json",
        "({program: \"make\", pid: 1, command: [\"make\"], exit_status: 2}, (range(1; 1101) | "
        "{program: \"cc1\", pid: (1 + .), ppid: 1, start_unix_ns: (. * 1e6), exit_status: 0, "
        "command: [\"cc1\", \"-quiet\", \"src/file\\(.).c\"], totals: {peak_bytes: (1e6 - .)}} + "
        "if . == 1100 then {state: \"killed\", signal: 9, warnings: [\"a table was full\"]} "
        "elif . == 50 then {leaks: {lost_bytes: 40, lost_blocks: 1}} else {} end)) | {state: "
        "\"exited\"} + .");
    const char *html = REPORT("-f", "html", build);
    assert_lacks(html, "file50");
    struct browser *browser = open_page(html);
    assert_matches(browser_value(browser, "texts('main > header p')"),
                   "^exited with status 2 · 1,101 processes");
    assert_shows("texts('.troubles td')",
                 "Killed|cc1pid 1101, under make|was killed by SIGKILL, and ended with 0 B live|"
                 "Leaks|cc1pid 51, under make|lost 40 B in 1 block|"
                 "Warning|cc1pid 1101, under make|a table was full");
    assert_shows("texts('.tile:last-child')", "Lost40 B1 process scanned");
    browser_click(browser, "all('.troubles button')[0]");
    assert_shows("texts('.warning')",
                 "cc1 was killed by SIGKILL, and ended with 0 B live.|a table was full");

    load_page(browser, REPORT("-f", "html", "--show-arguments", build));
    browser_click(browser, "all('input')[0]");
    browser_type(browser, "file999");
    assert_shows("texts('.processes td.name')", "cc1 file999.cpid 1000, under make");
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
