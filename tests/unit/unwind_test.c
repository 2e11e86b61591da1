/* glibc's backtrace, which is libgcc's unwinder, gives the known answers. */
#include "interpose/platform/descriptors.h"
#include "interpose/platform/environment.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/plain_row.h"
#include "interpose/stacks/trace.h"
#include "tests/support/test.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

enum { STACK_BYTES = 64 * KIB };

static struct {
    uint32_t caller;
    uintptr_t address;
} nodes[MAX_NODES];
static uint32_t node_count;
static struct tracer *tracer;
static volatile int traces;
static volatile int mismatches;
static int last_depth;

/* These three stand in for the rest of the shim. */
pid_t own_pid;

bool is_attached(void)
{
    return false;
}

bool descriptors_apart(void (*work)(void *context), void *context)
{
    work(context);
    return true;
}

static uint32_t extend(uint32_t caller, const struct return_point *point)
{
    node_count++;
    nodes[node_count].caller = caller;
    nodes[node_count].address = point->address;
    return node_count;
}

static void start(bool remembers)
{
    void *warm_up;
    backtrace(&warm_up, 1);
    points_boot();
    tracer = tracer_create(extend, remembers);
}

static int depth_of(uint32_t node)
{
    return node ? 1 + depth_of(nodes[node].caller) : 0;
}

FRAME void measure(void)
{
    last_depth = depth_of(tracer_take(tracer, CALLER)->node);
}

FRAME void compare(void)
{
    void *expected[MAX_FRAMES + 2];
    uint32_t node = tracer_take(tracer, CALLER)->node;
    int count = backtrace(expected, COUNT_OF(expected));
    /* A sanitizer's backtrace adds a frame of its own. */
    int first = expected[1] == __builtin_return_address(0) ? 1 : 2;
    last_depth = depth_of(node);
    mismatches += last_depth != smaller(count - first, MAX_FRAMES);
    /* An interrupted instruction is named by its address plus one. */
    for (int i = first; node && i < count; i++, node = nodes[node].caller)
        mismatches += nodes[node].address - (uintptr_t)expected[i] > 1;
    traces++;
}

FRAME void plain(void)
{
    compare();
    KEEP(0);
}

FRAME void with_alloca(void)
{
    KEEP(alloca((size_t)(16 * (traces % 3) + 16)));
    plain();
    KEEP(0);
}

FRAME void realigned(void)
{
    _Alignas(128) char aligned[128];
    KEEP(aligned);
    KEEP(alloca((size_t)traces + 1));
    with_alloca();
    KEEP(0);
}

static int compare_numbers(const void *a, const void *b)
{
    plain();
    return *(const int *)a - *(const int *)b;
}

FRAME void in_qsort(void)
{
    int numbers[] = {5, 3, 8, 1, 9, 2, 7};
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, compare_numbers);
}

static void on_signal(int signal)
{
    plain();
    KEEP(signal);
}

FRAME void in_handler(void)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
}

FRAME void on_signal_stack(void)
{
    static char stack[STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    in_handler();
    KEEP(0);
}

static void *thread_main(void *unused)
{
    realigned();
    return unused;
}

FRAME void in_thread(void)
{
    pthread_t thread;
    tracer_forget(tracer);
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
}

FRAME void recurse(int depth)
{
    depth ? recurse(depth - 1) : plain();
    KEEP(0);
}

FRAME void past_the_depth_limit(void)
{
    for (int depth = MAX_FRAMES - 20; depth < MAX_FRAMES + 20; depth++)
        recurse(depth);
}

/* Every path through this has the same inner frames at the same places. */
FRAME void fork_in_the_road(int turns, unsigned path)
{
    if (!turns) {
        with_alloca();
    } else if (path % 2) {
        fork_in_the_road(turns - 1, path / 2);
        KEEP(1);
    } else {
        fork_in_the_road(turns - 1, path / 2);
        KEEP(2);
    }
    KEEP(0);
}

FRAME void by_many_paths(void)
{
    for (unsigned path = 0; path < 3000; path++)
        fork_in_the_road(12, path * path);
}

static void (*const stories[])(void) = {plain,     with_alloca,          realigned,
                                        in_qsort,  in_handler,           on_signal_stack,
                                        in_thread, past_the_depth_limit, by_many_paths};

TEST_TIMES(stack_is_the_one_that_libgcc_finds, 2 * COUNT_OF(stories))
{
    start(_i % 2);
    for (int round = 0; round < 4; round++)
        stories[_i / 2]();
    ck_assert_int_ge(traces, 4);
    ck_assert_int_ge(last_depth, 4);
    ck_assert_int_eq(mismatches, 0);
}

TEST(stack_is_right_at_whatever_instruction_a_signal_lands)
{
    start(true);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    while (traces < 1000) {
        char text[32];
        snprintf(text, sizeof text, "%g %ld", traces / 7.0, strtol("123", NULL, 10));
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    ck_assert_int_eq(mismatches, 0);
}

TEST(known_stack_is_not_named_again)
{
    start(true);
    uint32_t named[2];
    for (volatile int round = 0; round < 2; round++) {
        realigned();
        traces = 0;
        named[round] = node_count;
    }
    ck_assert_uint_eq(named[1], named[0]);
}

FRAME void coroutine(void)
{
    measure();
    KEEP(0);
}

TEST(stack_of_a_coroutine_ends_at_its_start)
{
    static char stack[STACK_BYTES];
    ucontext_t caller;
    ucontext_t callee;
    start(true);
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
    ck_assert_int_eq(last_depth, 2);
}

/* Each calls its first argument, with its second as the frame pointer. */
typedef void trampoline(void (*function)(void), uintptr_t bp);
trampoline without_table, trusting_bp, with_huge_frame;
extern const char without_table_end[];
#ifdef __aarch64__
#define BP "x29"
#define SAVES ".cfi_offset x30, -8;"
#define CALL_WITH_BP \
    "hint 34; stp x29, x30, [sp, -16]!; mov x29, x1; blr x0; nop; ldp x29, x30, [sp], 16; ret;"
#else
#define BP "%rbp"
#define SAVES
#define CALL_WITH_BP "push %rbp; mov %rsi, %rbp; call *%rdi; nop; pop %rbp; ret;"
#endif
__asm__(".pushsection .text; .balign 4; .globl without_table, without_table_end, trusting_bp, "
        "with_huge_frame;"
        "without_table:" CALL_WITH_BP "without_table_end:"
        "trusting_bp: .cfi_startproc; .cfi_def_cfa " BP ", 16;" SAVES CALL_WITH_BP ".cfi_endproc;"
        "with_huge_frame: .cfi_startproc; .cfi_def_cfa_offset 0x7000000;" SAVES CALL_WITH_BP
        ".cfi_endproc; .popsection");

TEST(wrong_or_missing_tables_end_the_stack)
{
    start(true);
    char *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    trampoline *const callers[] = {without_table, trusting_bp, with_huge_frame};
    const uintptr_t garbage[] = {0, 1, (uintptr_t)forbidden, UINTPTR_MAX - 8, UINTPTR_MAX / 2 + 1};
    for (size_t i = 0; i < COUNT_OF(callers) * COUNT_OF(garbage); i++) {
        last_depth = 0;
        callers[i % COUNT_OF(callers)](coroutine, garbage[i / COUNT_OF(callers)]);
        ck_assert_int_eq(last_depth, 2);
    }
}

TEST(generated_code_without_a_frame_pointer_ends_the_stack)
{
    start(true);
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *code = page + 16; /* UBSan reads the bytes before a function that it calls */
    uintptr_t original = (uintptr_t)without_table;
    memcpy(code, (const void *)original, (uintptr_t)without_table_end - original);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + 4096);
    ((trampoline *)(uintptr_t)code)(coroutine, 0);
    ck_assert_int_eq(last_depth, 2);
}

#ifdef __aarch64__
/* Its table says three times that signing begins or ends. 0x2d, which says so, is an operand too.
 */
void signs_and_saves_far_down(void (*function)(void));
__asm__(".pushsection .text; .balign 4; signs_and_saves_far_down: .cfi_startproc;"
        ".cfi_def_cfa_offset 0x2d; .cfi_def_cfa_offset 0; hint 25; .cfi_negate_ra_state;"
        "cbnz x0, 1f; hint 29; .cfi_negate_ra_state; ret; 1: .cfi_negate_ra_state;"
        "sub sp, sp, 368; .cfi_def_cfa_offset 368; str x30, [sp, 8]; .cfi_offset x30, -8 * 0x2d;"
        "blr x0; ldr x30, [sp, 8]; add sp, sp, 368; hint 29; ret; .cfi_endproc; .popsection");

TEST(signed_return_addresses_are_followed)
{
    start(true);
    signs_and_saves_far_down(plain);
    ck_assert_int_eq(mismatches, 0);
    ck_assert_int_gt(last_depth, 4);
}
#endif

static struct unwind_table table_of(const struct segments *segments, const void *header)
{
#ifdef __aarch64__
    return (struct unwind_table){segments, header, 32, 31, 29, 30, 0x2d};
#else
    return (struct unwind_table){segments, header, 16, 7, 6, -1, 0};
#endif
}

static bool is_same_recipe(const struct recipe *a, const struct recipe *b)
{
    return a->base == b->base && a->load_count == b->load_count &&
           memcmp(a->offsets, b->offsets, sizeof a->offsets) == 0;
}

static const struct module *module_of(const char *library, const char *function, struct range *text)
{
    uintptr_t code = (uintptr_t)dlsym(dlopen(library, RTLD_NOW), function);
    const struct module *module = point_at(code)->module;
    *text = readable_segment(&module->segments, code);
    return module;
}

TEST_TIMES(plain_rows_are_read_as_libunwind_reads_them, 2)
{
    struct scratch memory = {0};
    struct range text;
    start(false);
    const struct module *module = _i ? module_of("libstdc++.so.6", "__cxa_get_globals", &text)
                                     : module_of("libc.so.6", "gnu_get_libc_version", &text);
    struct unwind_table table = table_of(&module->segments, module->unwind_table);
    size_t covered = 0;
    size_t plain_rows = 0;
    for (uintptr_t at = text.start; at < text.end; at += 37) {
        struct caller_recipes ours;
        struct caller_recipes theirs;
        bool is_covered = unwind_table_ask_libunwind(&table, at, &memory, &theirs);
        covered += is_covered;
        if (!plain_row_read(&table, at, &ours))
            continue;
        plain_rows++;
        /* The outermost frame has no caller to agree about. */
        if (!is_covered || !is_same_recipe(&ours.address, &theirs.address) ||
            (ours.address.base != OTHER_REGISTER &&
             (!is_same_recipe(&ours.sp, &theirs.sp) || !is_same_recipe(&ours.fp, &theirs.fp))))
            ck_abort_msg("they differ at %#lx", at - module->segments.bias);
    }
    ck_assert_uint_gt(plain_rows, 10000);
    ck_assert_uint_gt(plain_rows, covered * 9 / 10);
}

/* The table ends where the readable memory does. */
TEST(plain_row_of_a_damaged_table_is_read_within_its_segment)
{
    static const uint8_t sound[] = {
        1,    0x1b, 3,  0x3b, 0, 0,  0, 0,    1,  0,   0,   0,    0, 0,    0,
        0,    40,   0,  0,    0, /* the header */
        16,   0,    0,  0,    0, 0,  0, 0,    1,  'z', 'R', 0,    1, 0x78, 16,
        1,    0x1b, 12, 7,    8, 20, 0, 0,    0,  24,  0,   0,    0, 0xd0, 0xff,
        0xff, 0xff, 64, 0,    0, 0,  0, 0x41, 10, 14,  16,  0x90, 1, 0};
    size_t page = (size_t)getpagesize();
    uint8_t *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_READ | PROT_WRITE);
    uint8_t *header = pages + 2 * page - sizeof sound;
    Elf64_Phdr load = {.p_type = PT_LOAD, .p_flags = PF_R, .p_memsz = page};
    struct segments segments = {(uintptr_t)pages + page, &load, 1};
    struct unwind_table table = {&segments, header, 16, 7, 6, -1, 0};
    struct caller_recipes caller;
    for (size_t damage = 0; damage < sizeof sound * 256; damage++) {
        memcpy(header, sound, sizeof sound);
        header[damage / 256] = (uint8_t)damage;
        plain_row_read(&table, (uintptr_t)header + 9, &caller);
    }
    memcpy(header, sound, sizeof sound);
    ck_assert(plain_row_read(&table, (uintptr_t)header + 9, &caller));
    ck_assert(is_same_recipe(&caller.address, &(struct recipe){STACK_POINTER, 1, {8}}));
    ck_assert(!plain_row_read(&table, (uintptr_t)header + 64, &caller));
}

/* Strict mode kills for any call but read, write and exit, and so also if memory has to grow. */
TEST(decoding_makes_no_system_call_and_keeps_errno)
{
    struct scratch memory = {0};
    start(false);
    struct range text;
    const struct module *libc = module_of("libc.so.6", "gnu_get_libc_version", &text);
    struct unwind_table table = table_of(&libc->segments, libc->unwind_table);
    /* libunwind takes its memory at its first use. */
    struct caller_recipes caller;
    uintptr_t covered = (uintptr_t)dlsym(RTLD_NEXT, "getpid");
    ck_assert(unwind_table_ask_libunwind(&table, covered, &memory, &caller));
    pid_t child = fork();
    if (child == 0) {
        size_t followed = 0;
        struct rule rule;
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
        errno = EDOM;
        for (uintptr_t address = text.start; address < text.end; address += 64)
            followed += rule_decode(&libc->segments, libc->unwind_table, address, &memory, &rule) &&
                        rule.kind != RULE_END &&
                        unwind_table_ask_libunwind(&table, address, &memory, &caller);
        syscall(SYS_exit, followed < 10000 || errno != EDOM);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
