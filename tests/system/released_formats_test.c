/* What a release has saved must open, whole, in every later one. These files never change. The
 * baselines' tests are in tests/unit/baseline_test.c. */
#include "tests/support/test.h"

#define FIRST_PROFILE SOURCE("tests/fixtures/everything.v1.json")

/* Two runs of uses_everything, the second with --leaks. */
#define WITH_MOMENTS SOURCE("tests/fixtures/moments.v1.json")

static const char *const profiles[] = {FIRST_PROFILE, WITH_MOMENTS};

/* Later versions may add members, but not lose or change any. */
static void assert_includes(json_t *whole, json_t *part, const char *path)
{
    const char *key;
    size_t index;
    json_t *member;
    ck_assert_msg(whole && json_typeof(whole) == json_typeof(part), "%s is lost", path);
    json_object_foreach (part, key, member)
        assert_includes(json_object_get(whole, key), member, textf("%s.%s", path, key));
    json_array_foreach (part, index, member)
        assert_includes(json_array_get(whole, index), member, textf("%s.%zu", path, index));
    if (!json_is_object(part) && !json_is_array(part))
        ck_assert_msg(json_equal(whole, part), "%s has changed", path);
}

TEST_EACH(version_1_profile_is_read_whole, profiles)
{
    struct job *job = assert_status(RUN(HEAPTALLY, "report", "--format=json", profiles[_i]), 0);
    json_t *saved = json_object_get(parse_json(file_text(profiles[_i])), "processes");
    assert_includes(json_object_get(parse_json(job->out), "processes"), saved, "processes");
    ck_assert_int_eq(int_at(saved, "0.tags.0.live_bytes"), 50000);
}

TEST_EACH(version_1_profile_shows_its_sites_without_its_program, profiles)
{
    assert_contains(assert_status(RUN(HEAPTALLY, "report", profiles[_i]), 0)->out, "load_rows");
}

static const struct {
    const char *option;
    const char *stack;
} views[] = {
    {"--at=peak:2", ";serve_request 120100$"}, {"--at=phase:load", ";load_rows 200000$"},
    {"--at=epoch:1", ";load_rows 200000$"},    {"--phase=render", ";serve_request 180000$"},
    {"--sort=growth", ";keep_log 25600$"},     {"--sort=lost", ";keep_log 12600$"},
    {"--mapped", ";map_pool 524288$"},
};

TEST_EACH(version_1_profile_has_each_view, views)
{
    assert_matches(
        assert_status(RUN(HEAPTALLY, "report", "--format=folded", views[_i].option, WITH_MOMENTS),
                      0)
            ->out,
        views[_i].stack);
}
