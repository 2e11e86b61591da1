/* Programs that are built without .eh_frame. */
#include "tests/support/sites.h"
#include "tests/support/test.h"

/* With many functions, so that their table is worth compressing. */
static const char source[] =
    "#include <pthread.h>\n"
    "#include <stdlib.h>\n"
    "#define FUNCTION __attribute__((noinline))\n"
    "#define SPARE(name) int name(int n) { return rand() + n; }\n"
    "#define FOUR(name) SPARE(name##a) SPARE(name##b) SPARE(name##c) SPARE(name##d)\n"
    "FOUR(a) FOUR(b) FOUR(c) FOUR(d)\n"
    "void *volatile kept;\n"
    "volatile int steps = 99;\n"
    "FUNCTION void fill(void) { kept = malloc(4000000); }\n"
    "FUNCTION void grow(void) { volatile char room[steps]; fill(); room[0] = 1; }\n"
    "FUNCTION void *load(void *unused) { grow(); steps++; return unused; }\n"
    "int main(void) {\n"
    "    pthread_t thread;\n"
    "    pthread_create(&thread, NULL, load, NULL);\n"
    "    pthread_join(thread, NULL);\n"
    "    load(NULL);\n"
    "    return !kept;\n"
    "}\n";

#define FLAGS                                                                                   \
    " -O1 -g -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer -pthread " \
    "store.c "

static const char *const builds[] = {
    "gcc" FLAGS,
    "gcc" FLAGS "-no-pie -ffunction-sections -Wl,--gc-sections",
    "gcc" FLAGS "-gz && readelf -SW a.out | grep -q 'debug_frame.* C '",
    "gcc" FLAGS "&& objcopy --only-keep-debug a.out a.debug && strip a.out && "
    "objcopy --add-gnu-debuglink=a.debug a.out",
    "gcc" FLAGS "-shared -fPIC -o libstore.so && gcc libstore.so -Wl,-rpath,\"$PWD\"",
    "gcc" FLAGS "-g0 -fno-omit-frame-pointer",
    "clang" FLAGS,
    "clang" FLAGS "-gdwarf64",
};

TEST_EACH(stack_is_whole, builds)
{
    file_put("store.c", source);
    assert_status(RUN_SHELL(builds[_i]), 0);
    assert_status(RUN_PRELOADED("./a.out"), 0);
    json_t *process = value_at(named_processes(PROFILES), "0");
    assert_sites(process, "^fill grow load main .*_start $", "live_bytes", 4000000);
    assert_sites(process, "^fill grow load start_thread ", "live_bytes", 4000000);
}
