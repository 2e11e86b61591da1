#include "stats/host/perf_map_file.h"
#include "stats/read/generated_name.h"
#include "stats/read/perf_map.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct scratch scratch;
static bool was_whole;

/* The name of a call that returns to 0x1010, and was first seen when the map had this size. */
static const char *name_in(const char *path, int64_t map_bytes)
{
    struct location_row location = {NO_MODULE, 0x1010, .map_bytes = map_bytes};
    struct call_sites sites = {.locations = {&location, 1}};
    int fd = open(path, O_RDONLY);
    was_whole = perf_map_name(fd, &sites, &scratch);
    close(fd);
    return location.lines.count ? location.lines.rows->function : "none";
}

static const struct {
    const char *map;
    int64_t map_bytes;
    const char *name;
} maps[] = {
    {"1000 10 ends with the call\n1010 10 next\n", 0, "ends with the call"},
    {"1000 f short\n", 0, "none"},
    {"0x0000000000001000 0x0000000000000020 void Foo.bar(int)\r\n", 0, "void Foo.bar(int)"},
    {"100F\t1\tunended", 0, "unended"},
    {"1000 20 old\n1008 20 new\n", 0, "new"},
    {"1000 20 old\n1008 20 new\n", 12, "old"},
    {"1000 20 old\n1008 20 new\n", 24, "new"},
    {"1000 20 old\n1000 20 new\n", 12, "old or new"},
    {"1000 20 JS:~f a.js:1:1\n1000 20 JS:*f a.js:1:1\n", 23, "f"},
    {"1000 20 good\n1000 20\n1000 20 \n1000 x bad\n-1000 2020 bad\n 20 bad\n\n", 0, "good"},
    {"2000 ffffffffffffffff wraps\n10000000000001000 20 overflows\n", 0, "none"},
    {"1000 20 a\033[2J\rb\177\xc3\xa9\n", 0, "a?[2J?b?\xc3\xa9"},
};

TEST_EACH(call_gets_the_entry_that_was_in_force, maps)
{
    file_put("map", maps[_i].map);
    ck_assert_str_eq(name_in("map", maps[_i].map_bytes), maps[_i].name);
    ck_assert(was_whole);
}

TEST(long_line_is_cut_and_its_rest_is_no_entry)
{
    const char *filler = keep(g_strnfill(64 * KIB - strlen("1000 20 "), 'x'));
    file_put("map", textf("1 1 first\n1000 20 %s1000 20 tail\n1 1 last\n", filler));
    ck_assert_str_eq(name_in("map", 0), filler + strlen(filler) - KIB);
}

TEST(endless_map_is_read_only_so_far)
{
    file_put("map", "1000 20 early\n");
    ck_assert_int_eq(truncate("map", 4L * MOST_PERF_MAP_BYTES), 0);
    ck_assert_str_eq(name_in("map", 0), "early");
    ck_assert(!was_whole);
}

static const struct {
    const char *name;
    const char *parsed;
} names[] = {
    {"py::Cache.fill:/srv/c:d.py", "Cache.fill|/srv/c:d.py|0"},
    {"py::<module>:<frozen os>", "<module>|<frozen os>|0"},
    {"JS:~get size /my app/a.js:3:23", "get size|/my app/a.js|3"},
    {"JS:^ file:///srv/a.mjs:4:68", "<anonymous>|/srv/a.mjs|4"},
    {"LazyCompile:*alloc node:buffer:391", "alloc|node:buffer|391"},
    {"Script:~ /srv/a.js", "<anonymous>|/srv/a.js|0"},
    {"JS::Evaluate", "JS::Evaluate||0"},
    {"Builtin:ArrayPush", "Builtin:ArrayPush||0"},
};

TEST_EACH(name_gives_the_function_and_its_place, names)
{
    struct source_line line = generated_name_parse(textf("%s", names[_i].name), &scratch);
    ck_assert_str_eq(textf("%s|%s|%ld", line.function, line.file, line.line), names[_i].parsed);
}

TEST(map_of_another_user_or_with_another_name_is_refused)
{
    const char *path = textf("/tmp/perf-%d.map", getpid());
    const char *other = textf("%s.link", path);
    uid_t owner = geteuid() ? geteuid() : 1;
    unlink(path);
    file_put(path, "");
    bool is_made = chmod(path, 0644) == 0 && chown(path, owner, (gid_t)-1) == 0;
    struct perf_map_file own = perf_map_open(&(struct perf_map_place){getpid(), 0, owner});
    struct perf_map_file foreign = perf_map_open(&(struct perf_map_place){getpid(), 0, owner + 1});
    is_made &= link(path, other) == 0;
    struct perf_map_file linked = perf_map_open(&(struct perf_map_place){getpid(), 0, owner});
    unlink(path);
    unlink(other);
    ck_assert(is_made && own.fd >= 0 && foreign.fd < 0 && linked.fd < 0);
    ck_assert_str_eq(foreign.refusal, "belongs to another user");
    ck_assert_str_eq(linked.refusal, "is a link");
}
