#include "tests/support/test.h"

#include <sys/mount.h>
#include <unistd.h>

static const char *here(const char *path)
{
    return keep(g_canonicalize_filename(path, NULL));
}

/* With the binaries that the tests were built for, whatever their flags were. */
static void make(const char *target, const char *setting)
{
    assert_status(RUN("make", "-C", SOURCE_FOLDER, "BUILD=" BUILD_FOLDER, "-o", HEAPTALLY, "-o",
                      SHIM, target, setting),
                  0);
}

/* As an ordinary user, in a folder of its own. */
static const char *run_as_user(const char *prefix, const char *script)
{
    assert_status(RUN_SHELL("mkdir -p work && chmod a+rx . && chmod a+rwx work"), 0);
    const char *const *as_nobody =
        ARGS("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-ec", script);
    const char *const *argv = geteuid() == 0 ? as_nobody : ARGS("sh", "-ec", script);
    struct job *job =
        JOB_RUN(.argv = argv, .folder = "work",
                .env = ARGS(textf("PATH=%s/bin:/usr/bin:/bin", here(prefix)),
                            textf("PKG_CONFIG_PATH=%s/share/pkgconfig", here(prefix))));
    return assert_status(job, 0)->out;
}

/* With the build tree out of sight. */
static void assert_does_its_job(const char *prefix)
{
    assert_status(RUN("cp", SOURCE("tests/programs/known_heap.c"), "."), 0);
    sandbox_private_shared_memory("size=64m,mode=1777");
    ck_assert_int_eq(mount("tmpfs", BUILD_FOLDER, "tmpfs", 0, NULL), 0);
    const char *out = run_as_user(
        prefix, "cc -g -o app ../known_heap.c $(pkg-config --cflags heaptally)\n"
                "heaptally run --stacks=all -o run -- ./app 700000 parse 2>&1\n"
                "heaptally report -f html run | grep -c '^<script'\n"
                "LD_PRELOAD=$(pkg-config --variable=preload heaptally) ./app 1000 parse 2>&1\n"
                "pkg-config --modversion heaptally; man -w heaptally\n");
    assert_matches(out, "^Peak heap +977 KiB");
    assert_matches(out, "^parse +684 KiB");
    assert_contains(out, "read_token");
    assert_matches(out, "^2$");
    assert_matches(out, "^Peak heap +294 KiB");
    assert_contains(out,
                    textf("\n" HEAPTALLY_VERSION "\n%s/share/man/man1/heaptally.1", here(prefix)));
    ck_assert_int_eq(umount(BUILD_FOLDER), 0);
}

TEST(it_runs_from_another_prefix_and_uninstalls_cleanly)
{
    const char *prefix = textf("PREFIX=%s", here("opt"));
    make("install", prefix);
    ck_assert(file_exists("opt/share/bash-completion/completions/heaptally"));
    assert_does_its_job("opt");
    make("uninstall", prefix);
    ck_assert_str_eq(quiet_output(ARGS("find", "opt", "-type", "f")), "");
}

TEST(it_runs_from_the_deb_which_names_its_needs_and_its_debts)
{
    make("deb", textf("PACKAGES=%s", here(".")));
    const char *deb = file_matching("heaptally_" HEAPTALLY_VERSION "_*.deb");
    const char *depends = quiet_output(ARGS("dpkg-deb", "--field", deb, "Depends"));
    for (const char *const *need = ARGS("libc6", "libdw1", "libglib2.0-0", "libmicrohttpd12");
         *need; need++)
        assert_contains(depends, *need);
    assert_lacks(depends, "jemalloc");
    assert_matches(quiet_output(ARGS("dpkg-deb", "--field", deb, "Built-Using")),
                   "jemalloc \\(= 5");

    assert_status(RUN("dpkg-deb", "--extract", deb, "root"), 0);
    const char *copyright = file_text("root/usr/share/doc/heaptally/copyright");
    for (const char *const *debt = ARGS("jemalloc", "libunwind", "libiberty", "Chart.js"); *debt;
         debt++)
        assert_contains(copyright, *debt);
    ck_assert_uint_eq(files_count("root/usr/share/doc/heaptally/copyright.*"), 4);
    assert_does_its_job("root/usr");
}
