/* Reads code for both processors, whichever this is. */
#include "stats/code/flow.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static size_t read_file(void *fd, uint64_t offset, void *bytes, size_t count)
{
    return (size_t)larger(pread(GPOINTER_TO_INT(fd), bytes, count, (off_t)offset), 0);
}

static struct code_file *open_code(const char *path)
{
    struct code_file *file = keep(g_new0(struct code_file, 1));
    file->read = read_file;
    file->context = GINT_TO_POINTER(open(path, O_RDONLY));
    ck_assert(code_file_open(file));
    return file;
}

static char **lines_of(const char *script)
{
    char **lines = keep(g_strsplit(assert_status(RUN_SHELL(script), 0)->out, "\n", 0));
    for (char **line = lines; *line; line++)
        keep(*line);
    return lines;
}

/* Whether one of its calls gets a size from its arguments, and a block that it returns. */
static bool passes_a_size_on(struct code_file *file, int64_t start)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct flow_reader reader = {.scratch = &scratch};
    bool passes = false;
    struct instruction instruction;
    for (int64_t at = start; at < code_file_function_at(file, start).end;) {
        ck_assert(code_file_decode(file, at, &instruction));
        at += (int64_t)instruction.length;
        struct call_flow flow = flow_through_call(&reader, file, at);
        for (int i = 0; i < ARGUMENTS; i++)
            passes |= (flow.hands_over || flow.answers_in_place) && flow.likely_sizes & 1 << i &&
                      flow.arguments[i];
    }
    flow_reader_release(&reader);
    return passes;
}

static const char *const targets[] = {"aarch64-linux-gnu -O0", "aarch64-linux-gnu -O2",
                                      "x86_64-linux-gnu -O2 -march=skylake-avx512"};

TEST_EACH(sizes_and_blocks_are_followed, targets)
{
    GString *found = g_string_new("");
    /* This system's headers will do for the other processor, but for a type that it lacks. Two
     * functions are left out, since it takes their callees or callers to judge them. */
    char **symbols = lines_of(textf(
        "clang -E -D__float128=double -o app.i '%s' && "
        "clang --target=%s -fno-builtin -fno-optimize-sibling-calls "
        "-fasynchronous-unwind-tables -fPIC -shared -nostdlib -fuse-ld=lld -Wl,-Bsymbolic -o app "
        "app.i && llvm-nm app | grep -E ' T (via|own)_' | grep -Ev 'layers|without_result'",
        SOURCE("tests/programs/wrappers.c"), targets[_i]));
    struct code_file *file = open_code("app");
    for (char **line = symbols; **line; line++)
        if (passes_a_size_on(file, g_ascii_strtoll(*line, NULL, 16)))
            g_string_append(found, strrchr(*line, ' '));
    code_file_close(file);
    ck_assert_str_eq(keep(g_string_free(found, false)),
                     " own_for_one_caller via_aligned via_check via_copy via_header via_helpers "
                     "via_inner via_pointer via_resize");
}

/* The C library has every kind of vector instruction. */
TEST(instructions_are_as_long_as_objdump_says)
{
    const char *libc = *lines_of("gcc -print-file-name=libc.so.6");
    char *starts = assert_status(RUN_SHELL(textf("objdump -dz -j .text --no-show-raw-insn '%s' | "
                                                 "grep -Po '^ +\\K[0-9a-f]+(?=:)'",
                                                 libc)),
                                 0)
                       ->out;
    struct code_file *file = open_code(libc);
    size_t count = 0;
    struct instruction instruction;
    for (int64_t at = strtol(starts, &starts, 16), next; (next = strtol(starts, &starts, 16));
         at = next, count++)
        if (!code_file_decode(file, at, &instruction) || at + (int64_t)instruction.length != next)
            ck_abort_msg("the instruction at %lx does not end at %lx", at, next);
    ck_assert_uint_gt(count, 100000);
}
