/* What the library brings into a program, and asks of it. */
#include "tests/support/test.h"

static const char *listed_in(const char *path)
{
    return textf("grep -v '^#' '%s' | xargs -n 1 | sort", path);
}

static const char *found_by_nm(const char *kind)
{
    return textf("nm --dynamic --just-symbols --without-symbol-versions %s '" SHIM
                 "' | grep -v ^GLIBC_ | sort -u",
                 kind);
}

static const char *output_of(const char *script)
{
    return assert_status(RUN("bash", "-o", "pipefail", "-c", script), 0)->out;
}

TEST(exports_are_exactly_those_listed)
{
    const char *found = output_of(found_by_nm("--defined-only"));
    assert_contains(found, "\nmalloc\n");
    ck_assert_str_eq(found, output_of(listed_in(SOURCE("interpose/exports.txt"))));
}

/* A way in that the shim does not know would mix two heaps, or start a child unseen. */
TEST(each_function_of_libc_that_may_allocate_or_spawn_is_known)
{
    const char *suspects =
        "nm -D --defined-only \"$(ldd '" SHIM "' | awk '/libc\\.so/ { print $3 }')\" | "
        "awk '$2 ~ /[TWi]/ && !/GLIBC_PRIVATE/ { sub(/@.*/, \"\", $3); print $3 }' | "
        "grep -E 'alloc|memalign|^(__libc_|c)?free($|_)|spawnp?[0-9]*$|fork|clone|exec[lv]|popen|"
        "proc_open|system$|daemon|mmap|remap|(^|_|s)brk$' | sort -u";
    assert_contains(output_of(suspects), "\nposix_spawn\n");
    ck_assert_str_eq(output_of(textf("comm -23 <(%s) <(sort <(%s) <(%s))", suspects,
                                     listed_in(SOURCE("interpose/exports.txt")),
                                     listed_in(SOURCE("interpose/unwrapped.txt")))),
                     "");
}

TEST(imports_are_among_those_listed)
{
    const char *found = found_by_nm("--undefined-only");
    assert_contains(output_of(found), "\nclock_gettime\n");
    ck_assert_str_eq(
        output_of(textf("comm -23 <(%s) <(%s)", found, listed_in(SOURCE("interpose/imports.txt")))),
        "");
}

/* Or else `make portable` fails. What glibc has moved out of libpthread was always there. */
TEST(what_glibc_2_28_lacks_has_a_substitute)
{
    const char *imports = output_of(
        "objdump -T '" SHIM "' | awk '/UND/ && match($0, /GLIBC_2\\.[0-9]+/) && $NF !~ /^pthread_/ "
        "{ if (substr($0, RSTART + 8, RLENGTH - 8) + 0 > 28) print $NF; else print \"old\" }'");
    const char *substitutes = file_text(SOURCE("stats/host/old_glibc.h"));
    assert_contains(imports, "old\n");
    g_auto(GStrv) names = g_strsplit(g_strstrip(textf("%s", imports)), "\n", 0);
    for (char **name = names; *name; name++)
        if (strcmp(*name, "old") != 0)
            assert_matches(substitutes, textf("^#define %s\\b", *name));
}

TEST(only_glibc_is_loaded_with_it)
{
    ck_assert_str_eq(output_of("readelf --dynamic '" SHIM "' | grep -Po 'NEEDED.*\\[\\K[^]]*' | "
                               "grep -vx libpthread.so.0 | sed 's/^ld-linux.*/ld-linux/' | sort"),
                     "ld-linux\nlibc.so.6\n");
}

/* recover.c also holds the side of a request that only the command uses. */
TEST(every_system_call_is_in_the_manual)
{
    const char *manual = file_text(SOURCE("docs/safety.md"));
    const char *calls =
        output_of("cd '" SOURCE_FOLDER "' && grep -rhPo '\\bSYS\\(\\K\\w+' --exclude=recover.c "
                  "interpose stats stats/text stats/settings | sort -u");
    g_auto(GStrv) names = g_strsplit(g_strstrip(textf("%s", calls)), "\n", 0);
    ck_assert_uint_gt(g_strv_length(names), 30);
    for (char **name = names; *name; name++)
        ck_assert_msg(strstr(manual, textf("`%s`", *name)), "docs/safety.md does not list %s",
                      *name);
}
