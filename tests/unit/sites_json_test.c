#include "report/analysis/blame.h"
#include "report/input/load.h"
#include "report/input/sites_json.h"
#include "stats/text/profile_json.h"
#include "tests/support/made_up_sites.h"
#include "tests/support/test.h"

static struct scratch scratch;

static char *json_of(const struct profile *profile)
{
    char *text = keep(g_malloc(16 * MIB));
    struct writer out = writer_to_text(text, 16 * MIB);
    profile_write_json(&out, profile, &scratch);
    ck_assert_int_eq(out.error, 0);
    return text;
}

/* Returns the error's text, or NULL. */
static const char *load(const char *text, struct profile *profile)
{
    g_autoptr(GError) error = NULL;
    file_put("profile.json", text);
    bool loaded = profile_load((char *const *)ARGS("profile.json"), &scratch, profile, &error);
    return loaded ? NULL : textf("%s", error->message);
}

static const char *load_members(const char *members, struct profile *profile)
{
    return load(
        textf("{\"format\": \"heaptally-profile\", \"version\": 1, \"processes\": [{\"pid\": "
              "1, \"totals\": {}, %s}]}",
              g_strdelimit(textf("%s", members), "'", '"')),
        profile);
}

TEST(every_figure_and_frame_survives_a_round_trip)
{
    struct profile *profile = made_up_profile();
    struct site_row *row = made_up_site(profile, "add\"\n@a.c:7 < libz.so!+0x10 < main", 0);
    *row = (struct site_row){row->node, MADE_UP_LOAD,
                             14,        {1, 2, -3, 4, 5},
                             6,         7,
                             8,         9,
                             10,        11,
                             12,        13,
                             14,        0,
                             0,         15,
                             16,        0,
                             0};
    made_up_site(profile, "", 64);
    char *text = json_of(profile);

    struct profile read = {0};
    ck_assert_pstr_eq(load(text, &read), NULL);
    ck_assert_mem_eq(read.processes.rows[0].sites.rows.rows, row, 2 * sizeof *row);
    ck_assert_str_eq(strstr(json_of(&read), "\"stacks\""), strstr(text, "\"stacks\""));
}

TEST(listed_site_merges_its_phases_and_spells_out_its_frames)
{
    struct profile *profile = made_up_profile();
    struct site_row *first = made_up_site(profile, "add@/src/a.c:7 < libz.so!+0x10", 100);
    struct site_row *second = made_up_site(profile, "", 200);
    second->node = first->node;
    second->phase = MADE_UP_LOAD;
    first->live_bytes_error = 30;
    second->live_bytes_error = 40;

    json_t *sites = value_at(parse_json(json_of(profile)), "processes.0.sites");
    ck_assert_uint_eq(json_array_size(sites), 1);
    ck_assert_int_eq(int_at(sites, "0.live_bytes"), 300);
    ck_assert_int_eq(int_at(sites, "0.live_bytes_error"), 50);
    ck_assert_str_eq(string_at(sites, "0.frames.0.function"), "add");
    ck_assert_str_eq(string_at(sites, "0.frames.0.file"), "/src/a.c");
    ck_assert_int_eq(int_at(sites, "0.frames.0.line"), 7);
    ck_assert_str_eq(string_at(sites, "0.frames.1.module"), "libz.so");
    ck_assert_int_eq(int_at(sites, "0.frames.1.offset"), 0x10);
}

TEST(listed_site_counts_its_exact_frames_with_inlined_calls)
{
    struct profile *profile = made_up_profile();
    struct site_row *row = made_up_site(profile, "add < load < run < main", 300);
    made_up_site(profile, "", 200)->node = row->node;
    made_up_sampling(profile, 100, 3);
    row->exact_frames = 2;
    made_up_site(profile, "whole", 100);
    struct call_sites *tree = &profile->processes.rows->sites;
    struct location_row *location = &tree->locations.rows[tree->nodes.rows[row->node].location];
    location->lines.rows = (struct source_line[]){{"grow", "", .line = 0}, {"add", "", .line = 0}};
    location->lines.count = 2;

    json_t *json = parse_json(json_of(profile));
    json_t *sites = value_at(json, "processes.0.sites");
    ck_assert_int_eq(int_at(sites, "0.exact_frames"), 3);
    ck_assert(json_is_true(value_at(sites, "0.estimated")));
    ck_assert(json_is_false(value_at(sites, "1.estimated")));

    json_object_del(value_at(json, "processes.0"), "call_tree");
    struct profile read = {0};
    ck_assert_pstr_eq(load(keep(json_dumps(json, 0)), &read), NULL);
    ck_assert_int_eq(read.processes.rows->sites.rows.rows->exact_frames, 3);
    ck_assert(!read.processes.rows->sites.only_sampled);
}

TEST(sampled_profile_that_claims_no_exact_sites_stays_an_estimate)
{
    struct profile old = {0};
    ck_assert_pstr_eq(load_members("'stacks': 'sampled', 'sites': [{'live_bytes': 5}]", &old),
                      NULL);
    char *text = json_of(&old);
    ck_assert(json_is_true(value_at(parse_json(text), "processes.0.sites.0.estimated")));
    struct profile again = {0};
    ck_assert_pstr_eq(load(text, &again), NULL);
    ck_assert(again.processes.rows->sites.only_sampled);
}

TEST(list_of_very_many_sites_is_bounded_but_adds_up)
{
    enum { SITES = MAX_LISTED_FRAMES + 5000 };
    struct profile *profile = made_up_profile();
    for (int i = 1; i < SITES; i++)
        made_up_site(profile, "+0x10 < +0x20", 10);
    made_up_site(profile, "churn", 0)->cost.allocations = 1000000;
    char *text = json_of(profile);

    json_t *sites = value_at(parse_json(text), "processes.0.sites");
    ck_assert_uint_le(json_array_size(sites), MAX_LISTED_FRAMES / 2 + 2);
    ck_assert_str_eq(string_at(sites, "0.frames.0.function"), "churn");
    ck_assert(json_is_true(value_at(sites, "-1.rest")));
    ck_assert_int_eq(sum_of(sites, "at_peak_bytes"), 10 * (SITES - 1));
    struct profile read = {0};
    ck_assert_pstr_eq(load(text, &read), NULL);
    ck_assert_uint_eq(read.processes.rows[0].sites.rows.count, SITES);

    profile->processes.rows[0].sites.resolved = false;
    sites = value_at(parse_json(json_of(profile)), "processes.0.sites");
    ck_assert_uint_le(json_array_size(sites), MAX_BRIEFLY_LISTED_FRAMES / 2 + 2);
    ck_assert_int_eq(sum_of(sites, "at_peak_bytes"), 10 * (SITES - 1));
}

TEST(profile_with_only_the_list_reads)
{
    struct profile profile = {0};
    ck_assert_pstr_eq(
        load_members(
            "'sites': [{'at_peak_bytes': 5, 'frames': [{'module': 'app', 'function': "
            "'xmalloc'}, {'module': 'app', 'function': 'add', 'file': 'a.c', 'line': 7}]}]",
            &profile),
        NULL);
    g_autoptr(Blame) blame = blame_new(&profile, &(struct site_options){0});
    ck_assert(!blame->estimated);
    ck_assert_int_eq(blame->total.value[METRIC_PEAK], 5);
    ck_assert_str_eq(keep(frame_place(blame->sites.rows[0].stack->frame)), "a.c:7");
}

#define TREE(nodes, rows) \
    "'call_tree': {'locations': [{}], 'nodes': [" nodes "], 'rows': [" rows "]}"

static const struct {
    const char *members;
    const char *complaint;
} damaged[] = {
    {"'sites': 3", ".sites is not a list"},
    {"'sites': [{'frames': [{'line': 'x'}]}]", ".sites[0].frames[0].line is not a whole number"},
    {"'exact_sites': 1", ".exact_sites is neither true nor false"},
    {TREE("'0;'", "'0 -1 0 0 0 0 0 0 0 0 0 0 0 0 0 -4;'"), "entry 0 is not whole numbers"},
    {"'stacks': 'some'", ".stacks is not one of"},
    {"'call_tree': {'locations': [{'module': 0}]}", ".locations[0] has no such module"},
    {"'call_tree': {}", ".call_tree.nodes is not a list"},
    {TREE("7", ""), ".nodes[0] is not text that ends with ';'"},
    {TREE("'0'", ""), ".nodes[0] is not text that ends with ';'"},
    {TREE("';'", ""), "entry 0 is not whole numbers"},
    {TREE("'1;'", ""), "entry 0 has no such location or caller"},
    {TREE("'-1;'", ""), "entry 0 has no such location or caller"},
    {TREE("'0;0 2;'", ""), "entry 1 has no such location or caller"},
    {TREE("'0;0 -1;'", ""), "entry 1 has no such location or caller"},
    {TREE("'0;'", "'1 -1;'"), "entry 0 has no such node or phase"},
    {TREE("'0;'", "'0 0;'"), "entry 0 has no such node or phase"},
    {TREE("'0;'", "'0 -1 1.5;'"), "entry 0 is not whole numbers"},
    {TREE("'0;'", "'0 -1 99999999999999999999;'"), "entry 0 is not whole numbers"},
    {TREE("'0;'", "'0 -1 2000000000000000000;0 -1 2000000000000000000;'"), "entry 1 is not"},
    {"'limit': {'stack': 1}, " TREE("'0;'", ""), ".limit.stack is no node"},
};

TEST_EACH(damage_is_refused_by_name, damaged)
{
    const char *complaint = load_members(damaged[_i].members, &(struct profile){0});
    ck_assert_ptr_nonnull(complaint);
    assert_contains(complaint, damaged[_i].complaint);
}

TEST(endless_stack_is_refused)
{
    g_autoptr(GString) nodes = g_string_new("0;");
    for (int i = 0; i < MAX_STACK_FRAMES; i++)
        g_string_append(nodes, "0 1;");
    assert_contains(load_members(textf(TREE("'%s'", ""), nodes->str), &(struct profile){0}),
                    "has a stack of more than 4096 frames");
}
