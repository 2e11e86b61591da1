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

enum { ANY_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC };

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
    call->caller = caller;
    return !range_holds_word(allocator_code, caller_address(caller)) && mapped_begin(call);
}

/* `start` is where the new range came to lie, if there is one. */
static void end(struct mapped_call *call, const void *start)
{
    call->new = (struct range){(uintptr_t)start, (uintptr_t)start + call->new.end};
    mapped_end(call);
}

static struct range pages_at(const void *start, size_t bytes)
{
    return (struct range){(uintptr_t)start, (uintptr_t)start + in_kernel_pages(bytes)};
}

/* The old way to ask for anonymous memory. */
static __attribute__((noinline)) bool is_zero_device(int fd)
{
    struct stat status = {0};
    return SYS(fstat, fd, &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == 1 &&
           minor(status.st_rdev) == 5;
}

static enum mapped_kind anonymous_kind(int protection)
{
    return protection & ANY_ACCESS ? MAPPED_ANONYMOUS : MAPPED_RESERVED;
}

/* What one page of page table entries covers. */
static size_t usual_huge_page_bytes(void)
{
    return kernel_page_bytes() / sizeof(uint64_t) * kernel_page_bytes();
}

static struct mapped_call to_map(size_t bytes, int protection, int flags, int fd)
{
    /* Before the shim has booted it does not know which calls a filter forbids. */
    bool is_anonymous = (flags & MAP_ANONYMOUS) || ((protection & ANY_ACCESS) != PROT_READ &&
                                                    next.malloc && is_zero_device(fd));
    if (flags & MAP_HUGETLB) {
        int size_log = flags >> MAP_HUGE_SHIFT & MAP_HUGE_MASK;
        bytes = round_up(bytes, size_log ? (size_t)1 << size_log : usual_huge_page_bytes());
    }
    return (struct mapped_call){MAPPED_MAP, .new = pages_at(NULL, bytes),
                                .kind = is_anonymous ? anonymous_kind(protection) : MAPPED_FILE};
}

static struct mapped_call to_unmap(const void *start, size_t bytes)
{
    return (struct mapped_call){MAPPED_UNMAP, .old = pages_at(start, bytes)};
}

static struct mapped_call to_move(const void *start, size_t old_bytes, size_t new_bytes, int flags)
{
    return (struct mapped_call){MAPPED_MOVE, .old = pages_at(start, old_bytes),
                                .new = pages_at(NULL, new_bytes),
                                .keeps_old = flags &MREMAP_DONTUNMAP};
}

static struct mapped_call to_protect(const void *start, size_t bytes, int protection)
{
    return (struct mapped_call){MAPPED_PROTECT, .old = pages_at(start, bytes),
                                .kind = anonymous_kind(protection)};
}

static struct mapped_call to_advise(const void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTFORK || advice == MADV_DOFORK)
        return (struct mapped_call){advice == MADV_DONTFORK ? MAPPED_KEEP_FROM_CHILD
                                                            : MAPPED_GIVE_TO_CHILD,
                                    .old = pages_at(start, bytes)};
    return (struct mapped_call){MAPPED_DISCARD,
                                .old = pages_at(start, advice == MADV_DONTNEED ? bytes : 0)};
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    struct mapped_call call = to_map(bytes, protection, flags, fd);
    bool is_noted = begin(&call, CALLER);
    void *start = real.mmap(address, bytes, protection, flags, fd, offset);
    if (is_noted && start != MAP_FAILED)
        end(&call, start);
    return start;
}

EXPORTED void *mmap64(void *address, size_t bytes, int protection, int flags, int fd,
                      off64_t offset) ALIAS_OF(mmap);

EXPORTED int munmap(void *start, size_t bytes)
{
    struct mapped_call call = to_unmap(start, bytes);
    bool is_noted = begin(&call, CALLER);
    int result = real.munmap(start, bytes);
    if (is_noted && result == 0)
        mapped_end(&call);
    return result;
}

EXPORTED void *mremap(void *old_start, size_t old_bytes, size_t new_bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    struct mapped_call call = to_move(old_start, old_bytes, new_bytes, flags);
    bool is_noted = begin(&call, CALLER);
    void *start = real.mremap(old_start, old_bytes, new_bytes, flags, wanted);
    if (is_noted && start != MAP_FAILED)
        end(&call, start);
    return start;
}

EXPORTED int mprotect(void *start, size_t bytes, int protection)
{
    struct mapped_call call = to_protect(start, bytes, protection);
    bool is_noted = begin(&call, CALLER);
    int result = real.mprotect(start, bytes, protection);
    if (is_noted && result == 0)
        mapped_end(&call);
    return result;
}

EXPORTED int pkey_mprotect(void *start, size_t bytes, int protection, int key)
{
    struct mapped_call call = to_protect(start, bytes, protection);
    bool is_noted = begin(&call, CALLER);
    int result = real.pkey_mprotect(start, bytes, protection, key);
    if (is_noted && result == 0)
        mapped_end(&call);
    return result;
}

EXPORTED int madvise(void *start, size_t bytes, int advice)
{
    struct mapped_call call = to_advise(start, bytes, advice);
    bool is_noted = begin(&call, CALLER);
    int result = real.madvise(start, bytes, advice);
    if (is_noted && result == 0)
        mapped_end(&call);
    return result;
}

static void end_break(struct mapped_call *call, const void *old_end, const void *new_end)
{
    uintptr_t from = (uintptr_t)old_end;
    uintptr_t to = (uintptr_t)new_end;
    call->old = (struct range){lower(from, to), from};
    call->new = (struct range){from, higher(from, to)};
    if (from != to)
        mapped_end(call);
}

/* glibc's allocator comes through neither of these. */
EXPORTED void *sbrk(intptr_t bytes)
{
    struct mapped_call call = {.action = MAPPED_MOVE_BREAK};
    bool is_noted = begin(&call, CALLER);
    char *old_end = real.sbrk(bytes);
    if (is_noted && (intptr_t)old_end != -1)
        end_break(&call, old_end, old_end + bytes);
    return old_end;
}

EXPORTED int brk(void *new_end)
{
    struct mapped_call call = {.action = MAPPED_MOVE_BREAK};
    bool is_noted = begin(&call, CALLER);
    void *old_end = is_noted ? __sbrk(0) : NULL;
    int result = real.brk(new_end);
    /* An address below the heap is ignored, and reported as a success. */
    if (is_noted && result == 0 && (intptr_t)old_end != -1)
        end_break(&call, old_end, __sbrk(0));
    return result;
}

/* False for a system call that is not about mappings. */
static bool describe(long number, const long given[6], struct mapped_call *call)
{
    const void *start = (void *)given[0];
    size_t bytes = (size_t)given[1];
    if (number == SYS_mmap)
        *call = to_map(bytes, (int)given[2], (int)given[3], (int)given[4]);
    else if (number == SYS_munmap)
        *call = to_unmap(start, bytes);
    else if (number == SYS_mremap)
        *call = to_move(start, bytes, (size_t)given[2], (int)given[3]);
    else if (number == SYS_mprotect || number == SYS_pkey_mprotect)
        *call = to_protect(start, bytes, (int)given[2]);
    else if (number == SYS_madvise)
        *call = to_advise(start, bytes, (int)given[2]);
    else
        return false;
    return true;
}

long mapping_calls_pass_on(long number, const long given[6], struct caller caller)
{
    struct mapped_call call;
    bool is_noted = describe(number, given, &call) && begin(&call, caller);
    long result = next.syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (is_noted && result != -1)
        end(&call, (void *)result);
    return result;
}
