#include "report/analysis/call_tree.h"
#include "report/analysis/ranking.h"
#include "report/formats/text/site_text.h"
#include "stats/text/site_summary.h"
#include "tests/support/made_up_sites.h"
#include "tests/support/test.h"

static char text[16 * KIB];

static const char *report_of(const struct profile *profile, struct site_options options)
{
    struct writer out = writer_to_text(text, sizeof text);
    sites_write_text(&out, profile, &options);
    return text;
}

static const struct {
    const char *stack;
    const char *blamed;
} stacks[] = {
    {"load < main", "load"},
    {"xmalloc < xstrdup < load < main", "load"},
    {"*ztrymalloc_usable < zmalloc < createObject", "createObject"},
    {"*take < load < main", "take"},
    {"*take < *g_malloc0_n < load", "load"},
    {"*+0x10 < *ContextAllocHuge < load", "load"},
    {"/lib/libc.so.6!+0x10 < /lib/libc.so.6!getaddrinfo < connect_to", "connect_to"},
    {"libc.so.6!_IO_file_doallocate < libc.so.6!puts < main", "_IO_file_doallocate"},
    {"libc.so.6!+0x10 < libc.so.6!exit < libc.so.6!__libc_start_main < _start", "libc.so.6+0x10"},
    {"libstdc++.so.6!+0x10 < ld-linux-x86-64.so.2!call_init", "libstdc++.so.6+0x10"},
    {"grow@/usr/include/vec.h:1 < push@/usr/local/include/a/b.h:2 < load@/src/a.c:3", "load"},
    {"grow@/usr/src/app/include/vec.h:1 < load@/src/a.c:3", "grow"},
    {"python!list_resize@list.c:1 < ?!loads@/usr/lib/python3.13/json/a.py:0 < python!eval@eval.c:1 "
     "< "
     "?!read@/v/lib/python3.13/site-packages/b.py:0 < ?!load@/app.py:0 < python!run",
     "load"},
    {"/app/fast.so!make_index@/app/fast.c:1 < python!eval < ?!load@/app.py:0 < python!run",
     "make_index"},
    {"/usr/lib/libz.so!inflateInit@inflate.c:1 < ?!load@/app.py:0 < python!run", "load"},
    {"python!grow < ?!format@/v/lib/python3.13/site-packages/black.py:0 < "
     "?!<module>@/v/bin/black:0 < python!run@run.c:1",
     "format"},
    {"python!grow < ?!<module>@/usr/lib/python3.13/site.py:0 < python!run", "grow"},
    {"libjvm.so!allocate < ?!void java.nio.Buffer.<init>(int) < ?!Interpreter < ?!void App.load() "
     "< libjvm.so!call",
     "App.load"},
    {"make_array < ?!stub < run_script", "make_array"},
    {"_cgo_71_Cfunc__Cmalloc < runtime.asmcgocall < main._Cfunc_CString < main.load", "main.load"},
    {"grow@/home/me/app/include/vec.h:1 < load@/src/a.c:3", "grow"},
    {"load@/usr/include/c++/12/bits/new_allocator.h:1 < main@/src/a.c:3", "load"},
    {"to_vec@/rustc/59807616/library/alloc/src/slice.rs:1 < app::load@src/main.rs:3", "app::load"},
    {"json::parse@/home/me/.cargo/registry/src/json/lib.rs:1 < app::load@a.rs:3", "app::load"},
    {"rg::search@/home/me/.cargo/registry/src/rg/main.rs:1 < main", "rg::search"},
    {"/lib/libc.so.6!strdup < load", "load"},
    {"operator new(unsigned long) < std::vector<int>::reserve(unsigned long) < load(int)", "load"},
    {"__rust_alloc < <T as alloc::string::ToString>::to_string < store::load", "store::load"},
    {"<store::Doc as core::clone::Clone>::clone < store::load", "store::Doc::clone"},
    {"core::Engine::start() < main", "core::Engine::start"},
    {"test_malloc < main", "test_malloc"},
    {"libsqlite3.so!+0x10 < libsqlite3.so!*sqlite3Malloc < libsqlite3.so!pcacheFetch",
     "pcacheFetch"},
    {"+0x10 < libstdc++.so!std::thread::run() < start_thread", "app+0x10"},
    {"operator new(unsigned long) < std::_Function_handler<void ()>::_M_invoke() < main",
     "std::_Function_handler<...>::_M_invoke"},
    {"xmalloc < xstrdup", "xmalloc"},
    {"", "(other)"},
};

TEST_EACH(blame_falls_on_the_first_frame_that_is_no_wrapper, stacks)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, stacks[_i].stack, 1);
    g_autoptr(Blame) blame = blame_new(profile, &(struct site_options){0});
    ck_assert_str_eq(blame->sites.rows[0].stack->frame->name, stacks[_i].blamed);
}

TEST(user_adds_wrappers_by_pattern)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "+0x10 < pool_grow < Arena<int>::take(int) < load", 1);
    struct site_options options = {
        .overrulings.wrappers = {{"app+0x10", "pool_*", "Arena::take"}, 3}};
    assert_contains(report_of(profile, options), "100%  load  app\n");
}

static const char *first_blamed(const struct blame *blame)
{
    return blame->sites.rows[0].stack->frame->name;
}

static struct profile *with_users(const char *layers, int count)
{
    struct profile *profile = made_up_profile();
    for (int i = 0; i < count; i++)
        made_up_site(profile, textf("%s < user_%d < main", layers, i), 1);
    return profile;
}

static const struct {
    const char *layers;
    const char *with_two_users;
    const char *with_three;
} shared[] = {
    {"*take", "take", "user_0"},
    {"*+0x10 < *take < *take < *get", "app+0x10", "user_0"},
    {"tracked_malloc", "tracked_malloc", "user_0"},
    {"*take < new_node", "take", "take"},
    {"new_node < *find", "new_node", "new_node"},
};

TEST_EACH(function_that_passes_a_size_on_is_a_wrapper_once_it_has_many_users, shared)
{
    g_autoptr(Blame) few = blame_new(with_users(shared[_i].layers, 2), &(struct site_options){0});
    g_autoptr(Blame) many = blame_new(with_users(shared[_i].layers, 3), &(struct site_options){0});
    ck_assert_str_eq(first_blamed(few), shared[_i].with_two_users);
    ck_assert_str_eq(first_blamed(many), shared[_i].with_three);
    blames_agree(few, many);
    ck_assert_str_eq(first_blamed(few), shared[_i].with_three);
}

static const char *const holders[] = {"xmalloc", "take", "std::vector::reserve", "grow"};

TEST_EACH(user_keeps_the_blame_on_any_function, holders)
{
    struct site_options options = {
        .overrulings = {.wrappers = {{"*"}, 1}, .holders = {{holders[_i]}, 1}}};
    g_autoptr(Blame) blame = blame_new(
        with_users("xmalloc < *take < std::vector<int>::reserve() < grow@/usr/include/a.h:1", 3),
        &options);
    ck_assert_str_eq(first_blamed(blame), _i == 2 ? "std::vector<int>::reserve" : holders[_i]);
}

static struct profile *small_program(void)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile,
                 "xmalloc < add@/src/index.c:7 < load@main.c:20 < main@main.c:30 < "
                 "libc.so.6!__libc_start_main",
                 300);
    made_up_site(profile, "add@/src/index.c:7 < update@main.c:25 < main@main.c:31", 100);
    made_up_site(profile, "libz.so!inflateInit < main@main.c:32", 350)->phase = MADE_UP_LOAD;
    struct site_row *churn = made_up_site(profile, "format@log.c:3 < main@main.c:33", 0);
    churn->cost = (struct cost){.allocations = 50, .allocated_bytes = 1000};
    churn->temporaries = 40;
    churn->short_lived_bytes = 900;
    return profile;
}

TEST(function_sums_its_stacks_and_shows_its_heaviest_callers)
{
    ck_assert_str_eq(report_of(small_program(), (struct site_options){.top = 1}),
                     "\nFunctions by bytes held at the peak\n"
                     "       400 B  53%  add  index.c:7\n"
                     "      from load  main.c:20  (75%)\n"
                     "      from main  main.c:30  (75%)\n"
                     "      400 B in 2 allocations, 400 B live\n"
                     "       350 B  47%  in 1 more; --top=0 lists all\n");
}

TEST(stacks_and_modules_rank_on_their_own)
{
    report_of(small_program(), (struct site_options){.group = GROUP_STACK});
    assert_matches(text, "(?s)350 B  47%  inflateInit.*300 B  40%  add.*100 B  13%  add");
    assert_lacks(text, "__libc_start_main");
    report_of(small_program(), (struct site_options){.group = GROUP_MODULE});
    assert_matches(text, "(?s)400 B  53%  app\n.*350 B  47%  libz.so\n");
}

TEST(unnamed_callers_give_way_to_named_ones_unless_depth_is_asked)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "+0x10 < +0x20 < +0x30 < insert < +0x40 < libc.so.6!start_thread", 1);
    assert_contains(report_of(profile, (struct site_options){0}),
                    "app+0x10\n      under insert  app\n      from app+0x40\n");
    assert_contains(report_of(profile, (struct site_options){.depth = 2}),
                    "app+0x10\n      from app+0x20\n      1 B");
}

TEST(churn_ranks_by_temporaries)
{
    report_of(small_program(), (struct site_options){.sort = 1 + METRIC_TEMPORARIES});
    assert_contains(text, "40 100%  format  log.c:3\n");
    assert_contains(text, "in 50 allocations, 80% temporary, 90% short-lived\n");
    assert_lacks(text, "index.c");
}

TEST(phase_keeps_only_the_blocks_born_in_it)
{
    report_of(small_program(), (struct site_options){.phase = "load"});
    assert_contains(text, "350 B 100%  inflateInit");
    assert_lacks(text, "index.c");
}

TEST(lost_bytes_are_unknown_without_a_scan)
{
    struct profile *profile = small_program();
    struct site_options by_loss = {.sort = 1 + METRIC_LOST};
    assert_contains(report_of(profile, by_loss), "did not have --leaks");
    profile->processes.rows[0].leaks.measured = true;
    struct site_row *leak = made_up_site(profile, "forget", 64);
    leak->lost_blocks = 1;
    leak->lost_bytes = 64;
    assert_matches(report_of(profile, by_loss), "64 B 100%  forget.*\n.*64 B lost in 1 block$");
}

TEST(mistyped_phase_or_process_is_refused_with_a_suggestion)
{
    g_autoptr(GError) error = NULL;
    ck_assert(profile_select(small_program(), &(struct site_options){.process = "100"}, NULL));
    ck_assert(profile_select(small_program(), &(struct site_options){.process = "app"}, NULL));
    ck_assert(!profile_select(small_program(), &(struct site_options){.process = "101"}, NULL));
    ck_assert(!profile_select(small_program(), &(struct site_options){.phase = "laod"}, &error));
    ck_assert_str_eq(error->message, "there is no phase 'laod'; did you mean 'load'?");
}

TEST(static_functions_of_one_name_stay_apart)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "grow@list.c:1", 30);
    made_up_site(profile, "grow@map.c:1", 10);
    assert_contains(report_of(profile, (struct site_options){0}), "30 B  75%  grow  list.c:1\n");
}

static const char *summary_of(struct profile *profile)
{
    static struct scratch scratch;
    holders_find(profile->processes.rows, &(struct site_options){0}, &scratch);
    struct writer out = writer_to_text(text, sizeof text);
    site_summary_write(&out, profile->processes.rows);
    return text;
}

TEST(summary_says_how_to_get_past_an_interpreter)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "list_resize < _PyEval_EvalFrameDefault < main", 100);
    assert_contains(summary_of(profile), "list_resize  app\n    python -X perf ");
    made_up_site(profile, "list_resize < _PyEval_EvalFrameDefault < ?!load@/a.py:0 < main", 300);
    assert_matches(summary_of(profile), "75%  load  a.py\n.*list_resize  app\n\\z");
}

TEST(interpreter_is_no_exact_holder_while_a_script_may_lie_beyond_the_exact_frames)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "list_resize < eval < start < main", 100);
    assert_lacks(summary_of(made_up_sampling(profile, 100, 2)), "~");
    made_up_site(profile, "list_resize < eval < ?!load@/a.py:0 < main", 300);
    assert_matches(summary_of(made_up_sampling(profile, 100, 2)),
                   "~300 B.*load.*\n +~100 B.*list_resize");
}

/* One site, whose 500 bytes samples have divided between two stacks. */
static struct profile *divided(int64_t exact_frames)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "xmalloc < add@index.c:7 < load < main", 300)->at_peak_bytes_error = 30;
    made_up_site(profile, "xmalloc < add@index.c:7 < edit < main", 200)->at_peak_bytes_error = 40;
    return made_up_sampling(profile, 100, exact_frames);
}

TEST(function_within_the_exact_frames_has_no_mark_and_no_error)
{
    assert_contains(summary_of(divided(2)), "at the peak\n       500 B 100%  add  index.c:7\n");
    report_of(divided(3), (struct site_options){.depth = 2});
    assert_contains(text, "\n       500 B 100%  add  index.c:7\n      from load  app  (60%)\n");
    assert_lacks(text, "~");
    assert_lacks(report_of(divided(2), (struct site_options){.group = GROUP_MODULE}), "~");
}

TEST(function_beyond_the_exact_frames_has_errors_that_add_in_squares)
{
    report_of(divided(1), (struct site_options){0});
    assert_contains(text, "~500 B +-10%  100%  add  index.c:7\n      from load  app  (60%)\n");
    assert_contains(text, "~ is estimated");
    assert_matches(summary_of(divided(1)), "~ is estimated.*\n +~500 B \\+-10%  100%  add ");
}

TEST(callers_and_stacks_are_marked_from_where_the_exact_frames_end)
{
    report_of(divided(2), (struct site_options){0});
    assert_contains(text, " 500 B 100%  add  index.c:7\n      from load  app  (~60%)\n");
    assert_contains(text, "~ is estimated");
    const struct site_options by_stack = {.group = GROUP_STACK};
    assert_contains(report_of(divided(3), by_stack), "~300 B +-10%   60%  add");
    assert_lacks(report_of(divided(4), by_stack), "~");
}

TEST(presumed_frames_are_marked_without_an_error)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "xmalloc < xstrdup < far", 300);
    made_up_site(profile, "near < up < over < main", 100);
    report_of(made_up_sampling(profile, 100, 2), (struct site_options){.depth = 4});
    assert_contains(text, "\n      ~300 B  75%  far");
    assert_matches(text, "^ +100 B  25%  near.*\n +from up.*[^)]\n +from over.*\\(~100%\\)\n"
                         " +from main.*[^)]\n");
}

TEST(exact_figures_line_up_with_those_that_have_errors)
{
    struct profile *profile = divided(1);
    made_up_site(profile, "near", 500)->cost.allocations = 9;
    assert_matches(summary_of(profile),
                   "\n {7}500 B {9}50%  near.*\n {6}~500 B \\+-10%   50%  add");
}

TEST(inlined_calls_share_the_exactness_of_their_node)
{
    struct profile *profile = made_up_profile();
    struct site_row *row = made_up_site(profile, "xmalloc < main", 100);
    struct call_sites *sites = &profile->processes.rows->sites;
    struct location_row *location = &sites->locations.rows[sites->nodes.rows[row->node].location];
    location->lines.rows =
        (struct source_line[]){{"xmalloc", "", .line = 0}, {"add", "", .line = 0}};
    location->lines.count = 2;
    assert_contains(summary_of(made_up_sampling(profile, 100, 1)), " 100 B 100%  add");
}

TEST(unnamed_frame_is_not_certain_until_its_caller_is)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "+0x10 < load < main", 100);
    assert_contains(summary_of(made_up_sampling(profile, 100, 1)), "~100 B");
    assert_lacks(summary_of(made_up_sampling(profile, 100, 2)), "~");
}

TEST(uncertain_row_marks_only_the_figures_that_it_has)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "xmalloc < add", 0)->cost.allocated_bytes = 50;
    made_up_site(made_up_sampling(profile, 100, 1), "add", 100);
    assert_matches(report_of(profile, (struct site_options){0}),
                   " 100 B 100%  add.*\n +~150 B in ~2 allocations, 100 B live\n");
}

TEST(short_lived_share_is_an_estimate_even_of_an_exact_site)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "add", 100)->short_lived_bytes = 40;
    assert_contains(report_of(profile, (struct site_options){0}), ", 40% short-lived");
    report_of(made_up_sampling(profile, 100, 4), (struct site_options){0});
    assert_contains(text, " 100 B in 1 allocation, ~40% short-lived");
}

TEST(profile_that_is_only_sampled_is_an_estimate_at_every_depth)
{
    struct profile *profile = divided(0);
    made_up_site(profile, "large", 500);
    assert_contains(report_of(profile, (struct site_options){0}), "~500 B +-0%    50%  large");
    assert_matches(summary_of(profile), "\\(estimated from .*\n +~500 B \\+-10%   50%  add ");
}

TEST(call_tree_is_exact_at_its_root_and_where_whole_stacks_are)
{
    struct profile *profile = divided(2);
    made_up_site(profile, "start", 10);
    g_autoptr(Blame) blame = blame_new(profile, &(struct site_options){0});
    g_autoptr(CallTree) tree = call_tree_new(false);
    call_tree_add(tree, blame);
    call_tree_accumulate(tree);
    g_autoptr(GString) exact = g_string_new(NULL);
    FOR_EACH_ITEM (const struct call_node, node, tree->nodes)
        if (!has_estimate(&node->figures))
            g_string_append_printf(exact, "%s ", node->name);
    ck_assert_str_eq(exact->str, "all start ");
}

TEST(hostile_names_cannot_request_the_terminal)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, "evil\033c%s\n@\xff\r.c:1 < caller\a", 1);
    report_of(profile, (struct site_options){0});
    assert_contains(text, "evil\\x1bc%s\\x0a  \\xff\\x0d.c:1\n      from caller\\x07");
}
