/* The frames of programs that are built and packed in many ways, against llvm-symbolizer's. */
#include "stats/blame/function_name.h"
#include "stats/strings.h"
#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#include <signal.h>

#define DEPOT SOURCE("tests/fixtures/depot")
#define TWINS SOURCE("tests/fixtures/twins.c")
#define STRIP_APART "objcopy --only-keep-debug app app.debug && strip app"

static void shell(const char *script)
{
    assert_status(RUN_SHELL(script), 0);
}

/* The C driver links it, which spares the start of libstdc++. */
static void build_depot(const char *compiler, const char *name)
{
    shell(textf("%s -fno-builtin -fno-exceptions -c '" DEPOT "'/*.cpp && %s office.o yard.o -o %s",
                compiler, compiler, name));
}

static void profile(const char *const *command)
{
    assert_status(JOB_RUN(.argv = command, .preload = true, .env = ARGS("HEAPTALLY_STACKS=all")),
                  0);
}

static const char *reporter = HEAPTALLY;

static json_t *named_process(void)
{
    const char *json = quiet_output(ARGS(reporter, "report", "--format=json", PROFILES));
    return value_at(parse_json(json), "processes.0");
}

/* For what is local to a file, gcc gives llvm-symbolizer no more than this. */
static const char *last_word(const char *function)
{
    AUTO_RELEASED struct scratch scratch = {0};
    g_auto(GStrv) name_and_clone = g_strsplit(function, " (.", 2);
    const char *name = function_bare_name(*function ? name_and_clone[0] : "", &scratch);
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    return textf("%s", g_str_equal(name, "{lambda}") ? "operator()" : name);
}

static const char *our_frames(json_t *lines)
{
    GString *text = g_string_new("");
    size_t index;
    json_t *line;
    json_array_foreach (lines, index, line)
        g_string_append_printf(text, "%s %s:%ld\n", last_word(string_at(line, "function")),
                               string_at(line, "file"), int_at(line, "line"));
    return keep(g_string_free(text, false));
}

static const char *their_frames(json_t *lines)
{
    GString *text = g_string_new("");
    size_t index;
    json_t *line;
    json_array_foreach (lines, index, line) {
        g_autofree char *file = g_canonicalize_filename(string_at(line, "FileName"), NULL);
        g_string_append_printf(text, "%s %s:%ld\n", last_word(string_at(line, "FunctionName")),
                               file, int_at(line, "Line"));
    }
    return keep(g_string_free(text, false));
}

/* `reference` has the code of ./app. */
static void assert_frames_as_in(const char *reference)
{
    json_t *process = named_process();
    ck_assert_str_eq(keep(json_dumps(value_at(process, "warnings"), 0)), "[]");
    g_autoptr(GPtrArray) ours = g_ptr_array_new();
    g_autoptr(GString) calls = g_string_new("");
    size_t index;
    json_t *location;
    json_array_foreach (value_at(process, "call_tree.locations"), index, location) {
        const char *module =
            string_at(process, textf("call_tree.modules.%ld.path", int_at(location, "module")));
        const char *frames = our_frames(value_at(location, "lines"));
        if (!g_str_equal(base_name(module), "app") || starts_with(frames, "_start "))
            continue;
        g_ptr_array_add(ours, (void *)frames);
        g_string_append_printf(calls, "0x%lx\n", int_at(location, "offset") - 1);
    }
    struct job *symbolizer =
        JOB_RUN(.argv = ARGS("llvm-symbolizer", "--output-style=JSON", "-e", reference),
                .input = calls->str, .env = ARGS("DEBUGINFOD_URLS"));
    g_auto(GStrv) answers = g_strsplit(assert_status(symbolizer, 0)->out, "\n", 0);
    ck_assert_uint_ge(ours->len, 10);
    ck_assert_uint_eq(g_strv_length(answers), ours->len + 1);
    for (guint i = 0; i < ours->len; i++)
        ck_assert_str_eq(ours->pdata[i], their_frames(value_at(parse_json(answers[i]), "Symbol")));
}

/* Each pair of choices is there, but gcc's LTO with lld, which cannot run it. */
static const char *const toolchains[] = {
    "gcc -O2 -gdwarf-4 -fuse-ld=bfd",
    "gcc -O2 -gdwarf-5 -gdwarf64 -fuse-ld=bfd -no-pie",
    "gcc -O2 -gdwarf-4 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
    "gcc -O0 -gdwarf-5 -fuse-ld=lld",
    "gcc -O2 -gdwarf-4 -fuse-ld=bfd -flto",
    "gcc -O2 -gdwarf-5 -fuse-ld=bfd -flto",
    "clang -O2 -gdwarf-4 -fuse-ld=bfd",
    "clang -O2 -gdwarf-5 -fuse-ld=bfd -flto",
    "clang -O2 -gdwarf-4 -fuse-ld=lld -flto=thin",
    "clang -O2 -gdwarf-5 -fuse-ld=lld -flto",
    "clang -O2 -gdwarf-5 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
    "clang -O1 -gline-tables-only -fuse-ld=lld",
};

TEST_EACH(frames_are_those_of_llvm_symbolizer, toolchains)
{
    build_depot(toolchains[_i], "app");
    profile(ARGS("./app"));
    assert_frames_as_in("app");
}

#define PACK "llvm-dwp *.dwo -o app.dwp && rm *.dwo"

static const struct {
    const char *compiler;
    const char *packing;
} splits[] = {
    {"gcc -O2 -gdwarf-4", PACK},
    {"gcc -O2 -gdwarf-5", PACK},
    {"gcc -O2 -gdwarf-5 -fdebug-types-section", "mkdir debug && mv yard.dwo debug"},
    {"clang -O2 -gdwarf-4", PACK},
    {"clang -O2 -gdwarf-5 -ffunction-sections",
     PACK " && objcopy --compress-debug-sections app.dwp"},
    {"clang -O2 -gdwarf-5", PACK " && " STRIP_APART " && mkdir debug && mv app.d* debug"},
};

/* llvm-symbolizer 14 loses inlined calls of split units, so it is given the same code unsplit. */
TEST_EACH(split_debug_information_gives_the_same_frames, splits)
{
    build_depot(splits[_i].compiler, "whole");
    build_depot(textf("%s -gsplit-dwarf", splits[_i].compiler), "app");
    shell(splits[_i].packing);
    profile(ARGS("./app"));
    g_setenv("HEAPTALLY_DEBUG_PATH", "debug", true);
    assert_frames_as_in("whole");
}

static const char *const packings[] = {
    "objcopy --compress-debug-sections=zlib-gnu app",
    "objcopy --compress-debug-sections=zstd app && " STRIP_APART,
    "cp app other && dwz -5 -m shared app other",
    "cp app other && dwz -m shared -M /gone/shared app other && " STRIP_APART
    " && objcopy --compress-debug-sections=zstd shared",
};

TEST_EACH(packed_debug_information_gives_the_same_frames, packings)
{
    build_depot("gcc -O2 -g", "app");
    shell(textf("cp app whole && %s", packings[_i]));
    profile(ARGS("./app"));
    assert_frames_as_in("whole");
}

TEST(mini_debug_info_names_a_stripped_program)
{
    build_depot("gcc -O2", "app");
    shell(STRIP_APART " && xz app.debug && objcopy --add-section .gnu_debugdata=app.debug.xz app");
    profile(ARGS("./app"));
    assert_matches(REPORT(PROFILES), "%  depot::receive  app\n +from main  app\n");
}

static const struct {
    const char *flag;
    const char *loss;
    const char *warning;
} losses[] = {
    {"-gsplit-dwarf", "cp office.dwo yard.dwo", "in yard.dwo, which is missing .* .dwp"},
    {"", "cp app other && dwz -m shared app other && rm shared", "in shared, which is missing"},
};

TEST_EACH(missing_part_of_the_debug_information_is_named, losses)
{
    build_depot(textf("gcc -O2 -g %s", losses[_i].flag), "app");
    shell(losses[_i].loss);
    profile(ARGS("./app"));
    assert_matches(string_at(named_process(), "warnings.0"), losses[_i].warning);
    assert_contains(REPORT("--group=stack", PROFILES), "depot::receive  ");
}

TEST(frame_with_no_name_says_what_would_help)
{
    build_depot("gcc -O2 -s", "app");
    profile(ARGS("./app"));
    assert_matches(REPORT(PROFILES), "^app is stripped; build it with -g ");
    shell("rm -r " PROFILES);
    profile(ARGS("perl", "-e", "1"));
    assert_matches(REPORT("--group=stack", "--top=0", PROFILES),
                   "^perl is stripped; install perl-base-dbgsym, or set DEBUGINFOD_URLS.$");
}

static struct job *start_debug_server(void)
{
    int port = sandbox_free_port();
    struct job *server = JOB_START(.argv = ARGS("python3", "-u", "-m", "http.server", "--bind",
                                                "127.0.0.1", textf("%d", port)));
    job_await(server, "Serving HTTP");
#ifdef IS_FOR_ARCHIVE /* this system's libdebuginfod needs this system's glibc */
    reporter = BUILD_FOLDER "/../as-packed/bin/heaptally";
#endif
    g_setenv("DEBUGINFOD_URLS", textf("http://127.0.0.1:%d", port), true);
    g_setenv("DEBUGINFOD_CACHE_PATH", keep(g_canonicalize_filename("cache", NULL)), true);
    return server;
}

TEST(debug_files_come_from_the_listed_server_and_then_from_its_cache)
{
    build_depot("gcc -O2 -g", "app");
    shell("cp app whole && cp app other && dwz -m shared app other && " STRIP_APART
          " && for file in app.debug shared; do"
          " id=$(readelf -n $file | sed -n 's/.*Build ID: //p' | head -n 1);"
          " mkdir -p buildid/$id && mv $file buildid/$id/debuginfo; done");
    profile(ARGS("./app"));
    assert_contains(REPORT(PROFILES), "app is stripped");
    struct job *server = start_debug_server();
    assert_frames_as_in("whole");
    ck_assert_int_eq(count_occurrences(job_stop(server, SIGTERM)->err, "\" 200 "), 2);
    shell("rm app");
    assert_frames_as_in("whole");
}

static const char *line_of(const char *mark)
{
    char *source = file_text(TWINS);
    *strstr(source, textf("/* %s */", mark)) = '\0';
    return textf("new_%s  twins.c:%d", mark, count_occurrences(source, "\n") + 1);
}

static void build_twins(const char *compiler)
{
    shell(textf("%s -fno-builtin -ffunction-sections '" TWINS "' -o app", compiler));
}

#define DROPPING " -DWITH_UNUSED -Wl,--gc-sections"
#define FOLDING " -Wl,--icf=all"

static const char *const shrinking_links[] = {
    "gcc -O0 -gdwarf-5 -fuse-ld=bfd" DROPPING,
    "gcc -O0 -gdwarf-4 -fuse-ld=gold" DROPPING,
    "clang -O0 -gdwarf-5 -fuse-ld=lld" DROPPING,
    "gcc -O2 -gdwarf-5 -fno-ipa-icf -fuse-ld=lld" FOLDING,
    "gcc -O2 -gdwarf-4 -fno-ipa-icf -fuse-ld=gold" FOLDING,
    "clang -O2 -gdwarf-5 -gsplit-dwarf -fuse-ld=lld" FOLDING,
};

TEST_EACH(dropped_or_folded_function_does_not_lend_its_name_or_lines, shrinking_links)
{
    build_twins(shrinking_links[_i]);
    bool is_folded = strstr(shrinking_links[_i], FOLDING);
    ck_assert_int_eq(
        count_occurrences(RUN_SHELL("nm app | grep ' new_' | cut -c -16 | uniq")->out, "\n"),
        is_folded ? 1 : 2);
    profile(ARGS("./app"));
    char *report = REPORT(PROFILES);
    assert_matches(report, textf("2.00 MiB +67%%  %s\n", line_of("barrel")));
    assert_matches(report, textf("1.00 MiB +33%%  %s\n", line_of("crate")));
}

TEST(function_that_gcc_folded_has_the_line_of_its_declaration)
{
    build_twins("gcc -O2 -g");
    profile(ARGS("./app"));
    char *report = REPORT(PROFILES);
    assert_matches(report, textf("1.00 MiB +33%%  %s\n", line_of("crate")));
    assert_matches(report, "2.00 MiB +67%  new_barrel  twins.c:23\n");
}

TEST(folded_function_that_is_called_by_pointer_names_its_twin)
{
    build_twins("gcc -O2 -g -fno-ipa-icf -fuse-ld=lld" FOLDING);
    profile(ARGS("./app", "by-pointer"));
    file_put("saved.json", REPORT("--format=json", PROFILES));
    assert_matches(REPORT("saved.json"),
                   textf("(%s .identical to new_barrel|%s .identical to new_crate)",
                         line_of("crate"), line_of("barrel")));
}
