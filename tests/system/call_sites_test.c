#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#define SHOP PROGRAM("sites_shop")
#define SHOP_SOURCE SOURCE("tests/programs/sites_shop.cpp")
#define OBJCOPY(...) assert_status(RUN("objcopy", __VA_ARGS__), 0)

static void shell(const char *script)
{
    assert_status(RUN_SHELL(script), 0);
}

static void build_shop(const char *compiler)
{
    shell(textf("%s -fno-builtin -o shop '%s'", compiler, SHOP_SOURCE));
}

/* Leaves a profile in which nothing is named yet. */
static void preload(const char *const *command)
{
    assert_status(JOB_RUN(.argv = command, .preload = true, .env = ARGS("HEAPTALLY_STACKS=all")),
                  0);
}

/* "sites_shop.cpp:N", for the line that has the mark. */
static const char *place_of(const char *mark)
{
    char *source = file_text(SHOP_SOURCE);
    *strstr(source, textf("/* %s */", mark)) = '\0';
    return textf("sites_shop.cpp:%d", count_occurrences(source, "\n") + 1);
}

static void assert_names_the_shop(const char *report)
{
    assert_matches(report, textf("2.86 MiB +\\d+%%  shop::stock  %s\n +from shop::open  %s\n",
                                 place_of("stock"), place_of("open")));
    assert_matches(report,
                   textf("0.98 MiB +\\d+%%  shop::take_orders<.*>  %s\n", place_of("take_orders")));
}

static const char *const compilers[] = {"g++ -O2 -g -flto", "clang++ -O0 -g -no-pie"};

TEST_EACH(inlined_holder_is_named_with_its_line, compilers)
{
    build_shop(compilers[_i]);
    preload(ARGS("./shop"));
    assert_names_the_shop(REPORT(PROFILES));
}

TEST(churn_is_blamed_on_the_caller_of_strdup)
{
    preload(ARGS(SHOP));
    assert_contains(REPORT("--sort=temporaries", PROFILES),
                    textf("5,000 100%%  shop::greet  %s\n", place_of("greet")));
}

TEST(profile_from_run_keeps_its_names_when_the_binary_is_gone)
{
    assert_status(RUN("cp", SHOP, "shop"), 0);
    struct job *run = RUN(HEAPTALLY, "run", "--stacks=all", "-o", PROFILES, "--", "./shop");
    assert_status(run, 0);
    assert_contains(run->err, textf("shop::stock  %s\n", place_of("stock")));
    shell("rm shop");
    assert_names_the_shop(REPORT(PROFILES));
}

TEST(debug_file_is_found_by_its_link)
{
    OBJCOPY("--only-keep-debug", SHOP, "shop.debug");
    OBJCOPY("--strip-all", "--add-gnu-debuglink=shop.debug", SHOP, "shop");
    preload(ARGS("./shop"));
    assert_names_the_shop(REPORT(PROFILES));
}

TEST(debug_file_is_found_by_build_id_even_without_the_binary)
{
    char *id = captured(RUN("readelf", "-n", SHOP)->out, "Build ID: (\\w+)");
    char *debug_file = textf("debug/.build-id/%.2s/%s.debug", id, id + 2);
    file_put(debug_file, "");
    OBJCOPY("--only-keep-debug", SHOP, debug_file);
    OBJCOPY("--strip-all", SHOP, "shop");
    preload(ARGS("./shop"));
    g_setenv("HEAPTALLY_DEBUG_PATH", keep(g_canonicalize_filename("debug", NULL)), true);
    assert_names_the_shop(REPORT(PROFILES));
    shell("rm shop");
    assert_names_the_shop(REPORT(PROFILES));
}

TEST(stripped_frame_is_an_offset_and_not_its_neighbour)
{
    OBJCOPY("--strip-all", "--keep-symbol=main", "--keep-symbol=_start", SHOP, "shop");
    preload(ARGS("./shop"));
    char *report = REPORT(PROFILES);
    assert_matches(report, "0.98 MiB +\\d+%  shop\\+0x[0-9a-f]+\n +under main  shop\n");
}

static const char *const linkers[] = {"g++ -g", "g++ -g -Wl,--build-id=none"};

TEST_EACH(rebuilt_binary_names_nothing_and_says_so, linkers)
{
    build_shop(linkers[_i]);
    preload(ARGS("./shop"));
    assert_names_the_shop(REPORT(PROFILES));
    build_shop(textf("%s -DORDERS=7", linkers[_i]));
    char *report = REPORT(PROFILES);
    assert_matches(report, "shop\\s+was\\s+rebuilt");
    assert_contains(report, "shop+0x");
    assert_lacks(report, "shop::");
}

TEST(pipe_in_the_place_of_a_binary_is_not_waited_for)
{
    assert_status(RUN("cp", SHOP, "shop"), 0);
    preload(ARGS("./shop"));
    shell("rm shop && mkfifo shop");
    assert_matches(REPORT(PROFILES), "shop\\s+is\\s+not\\s+a\\s+file");
}

TEST(binary_is_found_whatever_bytes_its_path_has)
{
    const char *path = "./caf\xe9 \"1\"\n";
    assert_status(RUN("cp", SHOP, path), 0);
    preload(ARGS(path));
    assert_names_the_shop(REPORT(PROFILES));
}

TEST(tree_opens_each_binary_once_and_no_socket)
{
    OBJCOPY("--strip-debug", SHOP, "shop");
    preload(ARGS("sh", "-c", "./shop; ./shop; ./shop; true"));
    struct job *traced =
        JOB_RUN(.argv = ARGS("strace", "-e", "trace=openat,socket", HEAPTALLY, "report", PROFILES),
                .env = ARGS("ASAN_OPTIONS=detect_leaks=0"));
    assert_matches(traced->out, "8.58 MiB +\\d+%  shop::open  shop\n");
    ck_assert_int_eq(count_occurrences(traced->err, "/shop\", O_RDONLY|O_CLOEXEC)"), 1);
    assert_lacks(traced->err, "socket(");
}

TEST(library_that_was_unloaded_is_named)
{
    preload(ARGS(PROGRAM("sites_host"), PROGRAM("sites_guest_plugin.so")));
    assert_matches(REPORT(PROFILES), "1.00 MiB +>?\\d+%  guest_arrives  sites_guest_plugin.c:7\n");
}

TEST(hostile_symbol_stays_text)
{
    OBJCOPY("--redefine-sym", "main=\"\033c</script>\xff", SHOP, "shop");
    preload(ARGS("./shop"));
    char *report = REPORT(PROFILES);
    assert_contains(report, "from \"\\x1bc");
    assert_lacks(report, "\033");
    char *json = REPORT("--format=json", PROFILES);
    assert_lacks(json, "</script>");
    const char *parsed = keep(json_dumps(parse_json(json), 0));
    assert_contains(parsed, "c</script>\\\\xff");
}

enum { COMPARED_FRAMES = 6, COMPARED_HOLDERS = 3, PAGE_MASK = 0xfff };

/* Stripped code has no names and each tool loads it elsewhere, so a stack is known by where its
 * calls are within their pages. */
static void add_holder(json_t *holders, const GString *stack, int64_t bytes)
{
    bytes += json_integer_value(json_object_get(holders, stack->str));
    json_object_set_new(holders, stack->str, json_integer(bytes));
}

static json_t *dhat_holders(json_t *dhat)
{
    json_t *holders = keep(json_object());
    size_t index;
    json_t *point;
    json_array_foreach (value_at(dhat, "pps"), index, point) {
        g_autoptr(GString) stack = g_string_new("");
        /* Valgrind 3.19 starts a stack with its own malloc, and 3.24 with the caller. */
        const char *innermost = string_at(dhat, textf("ftbl.%ld", int_at(point, "fs.0")));
        size_t first = strstr(innermost, "vgpreload") || strstr(innermost, "vg_replace_malloc");
        size_t frames = json_array_size(value_at(point, "fs"));
        for (size_t i = first; i < first + COMPARED_FRAMES && i < frames; i++) {
            const char *frame =
                string_at(dhat, textf("ftbl.%ld", int_at(point, textf("fs.%zu", i))));
            g_string_append_printf(stack, "%lx ", strtol(frame, NULL, 16) & PAGE_MASK);
        }
        add_holder(holders, stack, int_at(point, "gb"));
    }
    return holders;
}

static json_t *our_holders(json_t *process)
{
    json_t *holders = keep(json_object());
    size_t index;
    json_t *site;
    json_array_foreach (value_at(process, "sites"), index, site) {
        g_autoptr(GString) stack = g_string_new("");
        for (size_t i = 0; i < COMPARED_FRAMES && i < json_array_size(value_at(site, "frames"));
             i++)
            g_string_append_printf(stack, "%lx ",
                                   (int_at(site, textf("frames.%zu.offset", i)) - 1) & PAGE_MASK);
        add_holder(holders, stack, int_at(site, "at_peak_bytes"));
    }
    return holders;
}

/* Removes the largest, and describes it. */
static const char *take_top_holder(json_t *holders)
{
    const char *top = NULL;
    int64_t most = 0;
    const char *stack;
    json_t *bytes;
    json_object_foreach (holders, stack, bytes) {
        if (json_integer_value(bytes) > most) {
            most = json_integer_value(bytes);
            top = textf("%s", stack);
        }
    }
    ck_assert_ptr_nonnull(top);
    json_object_del(holders, top);
    return textf("%ld bytes at %s", most, top);
}

/* DHAT leaves a block that was resized with its first site, so these hold little of that kind. */
static const char *const real_programs[] = {
    "/usr/bin/sqlite3 :memory: 'create table t(k text primary key); "
    "insert into t select hex(value) from generate_series(1, 5000)'",
    "/usr/bin/jq -n '[range(5000) | {key: tostring, value: [.]}] | length'",
};

TEST_EACH(top_holders_at_the_peak_agree_with_dhat, real_programs)
{
    shell(textf("env -i /usr/bin/valgrind.bin --tool=dhat --dhat-out-file=dhat.json "
                "--read-inline-info=no %s",
                real_programs[_i]));
    shell(
        textf("env -i '%s' run --stacks=all -o " PROFILES " -- %s", HEAPTALLY, real_programs[_i]));
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "at_peak_bytes"),
                     int_at(process, "totals.peak_bytes"));

    json_t *theirs = dhat_holders(parse_json(file_text("dhat.json")));
    json_t *ours = our_holders(process);
    for (int i = 0; i < COMPARED_HOLDERS; i++)
        ck_assert_str_eq(take_top_holder(ours), take_top_holder(theirs));
}
