#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#define SERVER SOURCE("tests/fixtures/server.v1.json")

/* Each is pid 2 of a namespace, on a host of its own, as under a batch system. */
static struct job *start_rank(int rank, const char *bytes)
{
    const char *script = "hostname \"node$PMI_RANK\" && \"$@\"; exit";
    return JOB_START(.argv = ARGS("unshare", "--map-root-user", "--uts", "--pid", "--fork",
                                  "--mount-proc", "sh", "-c",
                                  textf("mount -t tmpfs shm /dev/shm && %s", script), "sh",
                                  HEAPTALLY, "run", "-q", "--stacks=all", "-o", PROFILES,
                                  PROGRAM("known_heap"), bytes, "solve"),
                     .env = ARGS(textf("PMI_RANK=%d", rank)));
}

TEST(ranks_with_one_pid_share_a_folder_and_are_ranked_with_their_spread)
{
    const char *const bytes[] = {"102400", "204800", "921600", "307200", "409600"};
    struct job *ranks[COUNT_OF(bytes)];
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        ranks[i] = start_rank((int)i, bytes[i]);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        ck_assert_str_eq(assert_status(job_finish(ranks[i]), 0)->err, "");
    json_t *processes = final_processes(PROFILES);
    ck_assert_uint_eq(json_array_size(processes), 5);
    ck_assert_int_eq(sum_of(processes, "pid"), 5 * int_at(processes, "0.pid"));

    const char *text = REPORT(PROFILES);
    assert_matches(text, "^rank 2 on node2: known_.* 1.17 MiB +1 ");
    assert_contains(text, "Spread over 5 ranks");
    assert_matches(text, "^Peak heap +393 KiB +593 KiB +1.17 MiB +rank 2 on node2$");
    assert_matches(text, "^solve +393 KiB +593 KiB +1.17 MiB +rank 2 on node2$");
    assert_matches(text, "^read_token +100 KiB +300 KiB +900 KiB +rank 2 on node2$");
    assert_matches(text, "^load_index +293 KiB +293 KiB +293 KiB +all alike$");
    ck_assert_msg(!g_regex_match_simple(".{81}| \n", text, 0, 0), "ragged:\n%s", text);

    assert_contains(text, "heaptally report --process=rank:2 " PROFILES);
    assert_contains(REPORT("--process=rank:3", PROFILES), "rank 3 on node3) exited");
    assert_contains(REPORT("--process=node4", PROFILES), "rank 4 on node4) exited");
    assert_contains(REPORT("-f", "prometheus", PROFILES), "host=\"node2\",rank=\"2\"} 1221600\n");
    assert_contains(REPORT("-f", "html", PROFILES), "\"rank 2 on node2\"");
}

TEST(hosts_without_ranks_are_named_by_host)
{
    const char *copies = ".processes |= [.[0] | (.host = \"web1\"), "
                         "(.host = \"web2\" | .totals.peak_bytes *= 2)]";
    file_put("hosts.json", RUN("jq", copies, SERVER)->out);
    const char *text = REPORT("hosts.json");
    assert_matches(text, "^web2: server +4242 +16.0 MiB +1 ");
    assert_contains(text, "Spread over 2 hosts");
    assert_matches(text, "^Peak heap +8.00 MiB +12.0 MiB +16.0 MiB +web2$");
    assert_contains(text, "--process=web2 ");
}

TEST(only_uncertain_sites_are_marked_in_the_spread)
{
    for (int rank = 0; rank < 2; rank++)
        assert_status(RUN("env", textf("PMI_RANK=%d", rank), HEAPTALLY, "run", "-o", PROFILES,
                          PROGRAM("drips"), "deep"),
                      0);
    assert_matches(REPORT(PROFILES), "by site +.*\nfill_cache +57.2 MiB .*\n~ leak +188 KiB ");
}

TEST(a_launcher_is_no_member_among_ranks)
{
    const char *copies = ".processes |= [.[0] | (.totals.peak_bytes = 1), "
                         "(.pid = 1 | .rank = 0), (.pid = 2 | .rank = 1)]";
    file_put("job.json", RUN("jq", copies, SERVER)->out);
    assert_matches(REPORT("job.json"), "^Peak heap +8.00 MiB +8.00 MiB +8.00 MiB +all alike$");
}

TEST(one_host_has_no_spread)
{
    file_put("two.json", RUN("jq", ".processes |= [.[0], (.[0] | .pid = 1)]", SERVER)->out);
    assert_lacks(REPORT("two.json"), "Spread");
}

TEST(an_earlier_snapshot_adds_nothing_to_a_fleet)
{
    const char *hosts = ".processes |= [.[0] | (.host = \"web1\"), (.host = \"web2\")]";
    const char *earlier = ".processes |= [.[0] | .state = \"running\" | .duration_ns -= 1]";
    file_put("hosts.json", RUN("jq", hosts, SERVER)->out);
    file_put("snapshot.json", RUN("jq", earlier, "hosts.json")->out);
    for (const char *const *format = ARGS("text", "html", "trace"); *format; format++)
        ck_assert_msg(g_str_equal(REPORT("-f", *format, "hosts.json", "snapshot.json"),
                                  REPORT("-f", *format, "hosts.json", "hosts.json")),
                      "%s differs", *format);
    json_t *all = parse_json(REPORT("-f", "json", "hosts.json", "snapshot.json"));
    ck_assert_uint_eq(json_array_size(value_at(all, "processes")), 3);
}
