/* What a release has saved must open, whole, in every later one. These files never change. The
 * baseline's test is in tests/unit/baseline_test.c. */
#include "tests/support/test.h"

#define FIRST_PROFILE SOURCE("tests/fixtures/everything.v1.json")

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

TEST(version_1_profile_is_read_whole)
{
    struct job *job = assert_status(RUN(HEAPTALLY, "report", "--format=json", FIRST_PROFILE), 0);
    json_t *saved = json_object_get(parse_json(file_text(FIRST_PROFILE)), "processes");
    assert_includes(json_object_get(parse_json(job->out), "processes"), saved, "processes");
    ck_assert_int_eq(int_at(saved, "0.tags.0.live_bytes"), 50000);
}

TEST(version_1_profile_shows_its_sites_without_its_program)
{
    assert_contains(assert_status(RUN(HEAPTALLY, "report", FIRST_PROFILE), 0)->out, "load_rows");
}
