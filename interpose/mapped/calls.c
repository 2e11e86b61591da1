/* Each call goes on to the next definition as it came, since sanitizers and allocators wrap these
 * functions too. */
#include "interpose/mapped/calls.h"

#include "interpose/heap/native.h"
#include "interpose/loader/next.h"
#include "interpose/mapped/mapped.h"

#include <alloca.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { ANY_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC, USUAL_HUGE_PAGE_BYTES = 2 * MIB };

void *__sbrk(intptr_t bytes);

#define MAPPING_FUNCTIONS(X) \
    X(mmap) X(munmap) X(mremap) X(mprotect) X(pkey_mprotect) X(madvise) X(brk) X(sbrk)

/* These are apart from `next`, since they are needed before the shim may boot. */
static struct {
#define X(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    MAPPING_FUNCTIONS(X)
#undef X
} real;

/* The program's own allocator library, if it has one. */
static struct range allocator_code;

void mapping_calls_boot(const struct objects *objects)
{
    const struct object *library = native_library(objects);
    if (library)
        allocator_code = object_extent(library);
#define X(name) real.name = (__typeof__(real.name))(uintptr_t)next_function(objects, #name);
    MAPPING_FUNCTIONS(X)
#undef X
}

/* An allocator maps memory as it starts, with its locks held: no time for the shim to boot. */
static COLD void boot_early(void)
{
    struct objects objects;
    if (!objects_list(&objects, alloca(objects_count() * sizeof(struct object))))
        __builtin_trap();
    mapping_calls_boot(&objects);
}

/* An allocator also maps outside any heap call: in its constructor, or in a thread of its own. */
static bool begin(struct mapped_call *call, struct caller caller)
{
    if (unlikely(!real.sbrk))
        boot_early();
    return !range_holds_word(allocator_code, caller.frame[CALLER_ADDRESS_WORD]) &&
           mapped_begin(call, caller);
}

static struct range pages_at(const void *start, size_t bytes)
{
    return (struct range){(uintptr_t)start, (uintptr_t)start + round_up(bytes, PAGE_BYTES)};
}

/* The old way to ask for anonymous memory. */
static bool is_zero_device(int fd)
{
    struct stat status = {0};
    return SYS(fstat, fd, &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == 1 &&
           minor(status.st_rdev) == 5;
}

struct map_request {
    size_t bytes;
    int protection;
    int flags;
    int fd;
};

static void note_map(const struct mapped_call *call, void *start, struct map_request request)
{
    bool is_anonymous =
        (request.flags & MAP_ANONYMOUS) ||
        ((request.protection & ANY_ACCESS) != PROT_READ && is_zero_device(request.fd));
    if (request.flags & MAP_HUGETLB) {
        int size_log = request.flags >> MAP_HUGE_SHIFT & MAP_HUGE_MASK;
        request.bytes =
            round_up(request.bytes, size_log ? (size_t)1 << size_log : USUAL_HUGE_PAGE_BYTES);
    }
    mapped_note_map(call, pages_at(start, request.bytes),
                    !is_anonymous                     ? MAPPED_FILE
                    : request.protection & ANY_ACCESS ? MAPPED_ANONYMOUS
                                                      : MAPPED_RESERVED);
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    if (is_noted && !(flags & MAP_ANONYMOUS))
        mapped_expect_change(&call, bytes);
    void *start = real.mmap(address, bytes, protection, flags, fd, offset);
    if (is_noted && start != MAP_FAILED)
        note_map(&call, start, (struct map_request){bytes, protection, flags, fd});
    return start;
}

EXPORTED void *mmap64(void *address, size_t bytes, int protection, int flags, int fd,
                      off64_t offset) ALIAS_OF(mmap);

EXPORTED int munmap(void *start, size_t bytes)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    if (is_noted)
        mapped_expect_change(&call, bytes);
    int result = real.munmap(start, bytes);
    if (is_noted && result == 0)
        mapped_note_unmap(&call, pages_at(start, bytes));
    return result;
}

struct move_request {
    void *start;
    size_t old_bytes;
    size_t new_bytes;
    int flags;
};

static void note_move(const struct mapped_call *call, void *start, struct move_request request,
                      const struct mapped_range *was)
{
    size_t gone_bytes = request.flags & MREMAP_DONTUNMAP ? 0 : request.old_bytes;
    mapped_note_move(call, pages_at(request.start, gone_bytes), pages_at(start, request.new_bytes),
                     was);
}

EXPORTED void *mremap(void *old_start, size_t old_bytes, size_t new_bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    struct mapped_call call;
    struct mapped_range was;
    bool is_noted = begin(&call, CALLER);
    bool is_known = is_noted && mapped_look_up((uintptr_t)old_start, &was);
    void *start = real.mremap(old_start, old_bytes, new_bytes, flags, wanted);
    if (is_noted && start != MAP_FAILED)
        note_move(&call, start, (struct move_request){old_start, old_bytes, new_bytes, flags},
                  is_known ? &was : NULL);
    return start;
}

EXPORTED int mprotect(void *start, size_t bytes, int protection)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    int result = real.mprotect(start, bytes, protection);
    if (is_noted && result == 0)
        mapped_note_access(&call, pages_at(start, bytes), protection & ANY_ACCESS);
    return result;
}

EXPORTED int pkey_mprotect(void *start, size_t bytes, int protection, int key)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    int result = real.pkey_mprotect(start, bytes, protection, key);
    if (is_noted && result == 0)
        mapped_note_access(&call, pages_at(start, bytes), protection & ANY_ACCESS);
    return result;
}

static bool is_about_forking(long advice)
{
    return (int)advice == MADV_DONTFORK || (int)advice == MADV_DOFORK;
}

EXPORTED int madvise(void *start, size_t bytes, int advice)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    if (is_noted && advice == MADV_DONTNEED)
        mapped_expect_change(&call, bytes);
    int result = real.madvise(start, bytes, advice);
    if (is_noted && result == 0 && is_about_forking(advice))
        mapped_note_forking(&call, pages_at(start, bytes), advice == MADV_DONTFORK);
    return result;
}

/* glibc's allocator comes through neither of these. */
EXPORTED void *sbrk(intptr_t bytes)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    void *old_end = real.sbrk(bytes);
    if (is_noted && (intptr_t)old_end != -1)
        mapped_note_break(&call, (uintptr_t)old_end, (uintptr_t)old_end + (uintptr_t)bytes);
    return old_end;
}

EXPORTED int brk(void *end)
{
    struct mapped_call call;
    bool is_noted = begin(&call, CALLER);
    void *old_end = is_noted ? __sbrk(0) : NULL;
    int result = real.brk(end);
    /* An address below the heap is ignored, and reported as a success. */
    if (is_noted && result == 0 && (intptr_t)old_end != -1)
        mapped_note_break(&call, (uintptr_t)old_end, (uintptr_t)__sbrk(0));
    return result;
}

static bool is_about_mappings(long number, const long *given)
{
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_mprotect || number == SYS_pkey_mprotect ||
           (number == SYS_madvise && is_about_forking(given[2]));
}

long mapping_calls_pass_on(long number, const long given[6], struct caller caller)
{
    struct mapped_call call;
    struct mapped_range was;
    bool is_noted = is_about_mappings(number, given) && begin(&call, caller);
    bool is_known = is_noted && number == SYS_mremap && mapped_look_up((uintptr_t)given[0], &was);
    long result = next.syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (!is_noted || result == -1)
        return result;
    void *start = (void *)given[0];
    size_t bytes = (size_t)given[1];
    if (number == SYS_mmap)
        note_map(&call, (void *)result,
                 (struct map_request){bytes, (int)given[2], (int)given[3], (int)given[4]});
    else if (number == SYS_mremap)
        note_move(&call, (void *)result,
                  (struct move_request){start, bytes, (size_t)given[2], (int)given[3]},
                  is_known ? &was : NULL);
    else if (number == SYS_munmap)
        mapped_note_unmap(&call, pages_at(start, bytes));
    else if (number == SYS_madvise)
        mapped_note_forking(&call, pages_at(start, bytes), (int)given[2] == MADV_DONTFORK);
    else
        mapped_note_access(&call, pages_at(start, bytes), given[2] & ANY_ACCESS);
    return result;
}
