/* Modules whose files are gone, and modules in dlmopen's namespaces. */
#include "tests/support/known_heap.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#define HOST PROGRAM("loads_oddly")
#define PLUGIN PROGRAM("loads_oddly_plugin.so")

/* In a user namespace nobody may open a deleted file by its mapping, as for most users. */
static json_t *run_host(const char *options, const char *steps)
{
    assert_status(RUN_SHELL(textf("cp '" PLUGIN "' cargo.so && cp /bin/true other && "
                                  "unshare --map-root-user '" HEAPTALLY "' run -q -o " PROFILES
                                  " %s -- '" HOST "' \"$PWD/cargo.so\" %s",
                                  options, steps)),
                  0);
    return final_process(PROFILES);
}

static const struct {
    const char *steps;
    const char *stack;
    const char *warning;
} losses[] = {
    {"memfd dlopen load_cargo", "^stow load_cargo ",
     "^/memfd:cargo was loaded from memory, so its frames have no lines"},
    {"memfd dlopen close load_cargo", "^ load_cargo ", "only its exported functions have names"},
    {"dlopen unlink load_cargo", "^ load_cargo ", "/cargo.so cannot be read"},
    {"dlopen load_cargo dlclose replace", "^ load_cargo ", "/cargo.so was rebuilt or replaced"},
};

TEST_EACH(plugin_whose_file_is_gone_keeps_names, losses)
{
    json_t *process = run_host("", losses[_i].steps);
    assert_sites(process, losses[_i].stack, "live_bytes", 3000000);
    assert_matches(string_at(process, "warnings.0"), losses[_i].warning);
}

TEST(copy_of_a_lost_plugin_gives_its_lines)
{
    assert_status(RUN_SHELL("mkdir kept && cp '" PLUGIN "' kept/cargo.so"), 0);
    g_setenv("HEAPTALLY_DEBUG_PATH", "kept", true);
    run_host("", "dlopen unlink load_cargo");
    assert_matches(REPORT(PROFILES), "%  stow  loads_oddly_plugin.c:\\d+\n");
}

TEST(library_that_was_upgraded_during_the_run_keeps_its_exported_names)
{
    assert_status(RUN_SHELL("cp '" PLUGIN "' cargo.so && cp /bin/true other && "
                            "LD_PRELOAD=\"" SHIM " $PWD/cargo.so\" HEAPTALLY_OUTPUT=" PROFILES
                            " '" HOST "' \"$PWD/cargo.so\" dlopen load_cargo replace"),
                  0);
    assert_sites(value_at(named_processes(PROFILES), "0"), " load_cargo ", "live_bytes", 3000000);
}

TEST(running_process_lends_its_memfd)
{
    struct job *host =
        JOB_START(.argv = ARGS(HOST, PLUGIN, "memfd", "dlopen", "load_cargo", "wait"),
                  .preload = true);
    job_await(host, "waiting");
    assert_matches(RUN(HEAPTALLY, "report", textf("%d", host->pid))->out,
                   "%  stow  loads_oddly_plugin.c:\\d+\n");
    assert_status(job_finish(host), 0);
}

/* The programs run on the glibc that they are built for, though this suite may not. */
static bool counts_namespaces(void)
{
    return __GLIBC_PREREQ(2, 35);
}

static void assert_owns_up(json_t *process)
{
    assert_contains(string_at(process, "warnings.0"), "dlmopen is not counted");
}

static const struct {
    const char *options;
    const char *load;
} namespaces[] = {
    {"", "dlmopen"},
    {"--allocator=native --stacks=all", "dlmopen-after-libc"},
    {"--leaks --peak=exact", "dlmopen"},
};

TEST_EACH(heap_of_another_namespace_is_counted_and_named, namespaces)
{
    json_t *process = run_host(namespaces[_i].options, textf("%s load_cargo use_every_call %s",
                                                             namespaces[_i].load, "use_threads"));
    if (!counts_namespaces()) {
        assert_owns_up(process);
        return;
    }
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
    assert_sites(process, "^stow load_cargo take_step main ", "live_bytes", 3000000);
    assert_sites(process, "^take_ballast ", "allocated_bytes", 1000);
    assert_sites(process, "^(\\w*strdup )?use_every_call ", "allocations", 8);
    assert_sites(process, "^churn ", "allocations", 4 * 5001);
    assert_sites(process, "^(take_ballast|churn|(\\w*strdup )?use_every_call) ", "live_bytes", 0);
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "lost_bytes"), 0);
}

TEST(namespaces_come_and_go_beyond_the_loaders_limit)
{
    g_autoptr(GString) steps = g_string_new("dlmopen load_cargo");
    /* An older loader runs out of thread-local storage first. */
    for (int i = 0; i < (counts_namespaces() ? 20 : 2); i++)
        g_string_append(steps, " dlmopen use_every_call dlclose");
    json_t *process = run_host("", steps->str);
    assert_sites(process, "^take_ballast ", "allocations", counts_namespaces() ? 21 : 0);
    assert_sites(process, "^take_ballast ", "live_bytes", counts_namespaces() ? 1000 : 0);
}

TEST(namespace_that_cannot_be_counted_is_owned_up_to)
{
    assert_status(JOB_RUN(.argv = ARGS(HOST, PLUGIN, "dlmopen", "use_every_call", "use_threads"),
                          .env = ARGS("LD_PRELOAD=" SHIM " " PROGRAM("slow_allocator_plugin.so"),
                                      "HEAPTALLY_OUTPUT=" PROFILES)),
                  0);
    assert_owns_up(final_process(PROFILES));
}
