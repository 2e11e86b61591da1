#include "stats/blame/wrappers.h"

#include "stats/blame/pattern.h"

#include <string.h>

static const char standard_libraries[] = "lib(c|stdc++|c++(abi)?|gfortran|std-[0-9a-f]*)\\.so.*";

/* Rust's. The headers of C++'s go by their namespace, since a line in them can be all that debug
 * information says of a call that was inlined in the user's function. */
static const char standard_sources[] =
    "/rustc/.*|/rust/deps/.*|/usr/src/rustc-.*|.*/lib/rustlib/src/.*";

static const char installed_sources[] =
    "(/usr|/opt/.*|/nix/store/.*|.*/(vcpkg_installed|\\.conan2?|envs)/.*)(/.*)?/include/.*"
    "|.*/\\.?cargo/(registry|git)/.*";

/* For what has no debug information to say where it comes from, and for what code cannot show: a
 * container that keeps the block, but for whoever fills it. */
static const char known_wrappers[] =
    /* Standard libraries, and those that are mostly headers */
    "(.*::)?operator new(\\[\\])?|(std|__gnu_cxx|boost|absl|Eigen|alloc|hashbrown|smallvec)::.*"
    "|core::(alloc|array|cell|clone|convert|fmt|iter|ops|option|result|slice|str)::.*"
    "|(__rustc::)?__(rust|rdl|rg)_(alloc|alloc_zeroed|realloc)"
    /* What C programs call their malloc that cannot fail */
    "|[xez](m|c|re)alloc|[xez](str|mem)n?dup|xv?asprintf"
    /* Containers */
    "|_obstack_(newchunk|begin.*)|call_chunkfun|Perl_sv_grow(_fresh)?|g_(strdup_v?printf|vasprintf)"
    "|llvm::(BumpPtrAllocatorImpl|SmallVector[A-Za-z]*|SmallPtrSet[A-Za-z]*|(Small)?DenseMap(Base)?"
    "|StringMap[A-Za-z]*|FoldingSetBase)::.*"
    /* Mapping memory: the JVM, V8, Python, LLVM, Rust */
    "|(.*::)?(mmap(64)?|mremap|mprotect)|os::((Linux|Posix)::.*|(pd_)?(commit|map)_memory.*)"
    "|v8::(base|internal)::(OS|(Bounded)?PageAllocator|VirtualMemory|MemoryAllocator)::.*"
    "|_PyObject_(Arena(Mmap|Alloc)|VirtualAlloc)|llvm::sys::Memory::.*|memmap2?::.*";

/* A stream's buffer is not for whoever first reads or writes. And the compiler inlines the user's
 * lambda into the others, so without debug information they are all that is left of it. */
static const char holders_in_libraries[] =
    "_IO_w?file_doallocate"
    "|std::(_Function_handler|thread::_State_impl|__function::__func|__thread_proxy).*"
    "|std::sys(_common)?::backtrace::__rust_begin_short_backtrace";

static const char like_malloc[] = ".*(([MmCc]|[Rr]e)alloc|([Ss]tr[Nn]?|[Mm]em)[Dd]up|memalign).*";

bool is_standard_library(const char *module)
{
    return pattern_matches(standard_libraries, module);
}

enum name_meaning meaning_of_name(const char *name)
{
    if (pattern_matches(holders_in_libraries, name))
        return NAME_OF_HOLDER;
    if (pattern_matches(known_wrappers, name))
        return NAME_OF_WRAPPER;
    const char *colon = strrchr(name, ':');
    const char *last = colon ? colon + 1 : name;
    bool may_match = strstr(last, "al") || strstr(last, "up"); /* the pattern is slow */
    return may_match && pattern_matches(like_malloc, last) ? NAME_LIKE_MALLOC : NAME_PLAIN;
}

enum source_origin origin_of_source(const char *file)
{
    if (pattern_matches(standard_sources, file))
        return SOURCE_STANDARD;
    return pattern_matches(installed_sources, file) && !strstr(file, "/include/c++/")
               ? SOURCE_INSTALLED
               : SOURCE_OWN;
}
