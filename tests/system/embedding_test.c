/* scripts/embed-library, on a library that is linked in each way that distributions use. */
#include "tests/support/test.h"

static const char library[] = "#include <string.h>\n"
                              "#include <unistd.h>\n"
                              "static const char *const words[200] = {\"one\", [150] = \"two\"};\n"
                              "const char *const *all = words;\n"
                              "int calls;\n"
                              "static char zeroed[100000];\n"
                              "int count(void) { return ++calls + zeroed[calls]; }\n"
                              "int spell(char *text, int index, size_t bytes) {\n"
                              "    memcpy(text, all[index], bytes);\n"
                              "    zeroed[99999 - index] = 1;\n"
                              "    return 100 * getpid() + 10 * dup(1) + count();\n"
                              "}\n";

static const char program[] = "#include <stdio.h>\n"
                              "int spell(char *text, int index, size_t bytes);\n"
                              "int copy_getpid(void) { return 7; }\n"
                              "int copy_absent(void) { return 3; }\n"
                              "int main(void) {\n"
                              "    char text[4];\n"
                              "    for (int index = 0; index < 200; index += 150)\n"
                              "        printf(\"%s %d \", text, spell(text, index, sizeof text));\n"
                              "}\n";

static const char *const link_flags[] = {"-Wl,-z,lazy", "-Wl,-z,now,-z,noseparate-code",
                                         "-Wl,-z,pack-relative-relocs", "-fno-plt"};

TEST_EACH(copy_runs_with_the_imports_that_it_is_given, link_flags)
{
    file_put("library.c", library);
    file_put("program.c", program);
    assert_status(RUN("gcc", "-O2", "-shared", "-fPIC", link_flags[_i], "library.c"), 0);
    quiet_output(ARGS(SOURCE("scripts/embed-library"), "copy", "a.out", "copy"));
    for (const char *const *compiler = ARGS("gcc", "clang"); *compiler; compiler++) {
        quiet_output(ARGS(*compiler, "program.c", "copy.s", "-T", "copy.ld", "-o", "program"));
        ck_assert_str_eq(quiet_output(ARGS("./program")), "one 731 two 732 ");
    }
}

TEST(file_that_is_no_shared_library_is_refused)
{
    file_put("library.c", library);
    assert_status(RUN("gcc", "-c", "library.c"), 0);
    struct job *job = RUN(SOURCE("scripts/embed-library"), "copy", "library.o", "copy");
    ck_assert_str_eq(assert_status(job, 1)->err,
                     "library.o cannot be embedded: it is no shared library\n");
}
