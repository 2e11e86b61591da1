#include "stats/blame/wrappers.h"

#include "stats/blame/pattern.h"
#include "stats/strings.h"

static const char *const standard_libraries[] = {"libc.so",       "libstdc++.so",   "libc++.so",
                                                 "libc++abi.so",  "libgfortran.so", "libstd-",
                                                 "libglib-2.0.so"};

/* Rust's, Python's, Node's and Go's. The headers of C++'s go by their namespace, since a line in
 * them can be all that debug information says of a call that was inlined in the user's function. */
static const char standard_sources[] =
    "/rustc/.*|/rust/deps/.*|/usr/src/rustc-.*|<frozen .*|node:.*"
    "|/usr/(local|lib|share)/go(lang)?[-.0-9]*/src/.*";
static const char *const standard_folders[] = {"/lib/rustlib/src/", "/lib/python3",
                                               "/lib64/python3"};

/* The last is the script that an installer writes to start a package. */
static const char installed_paths[] =
    "/usr/(local/)?(include|s?bin|lib(64)?|cuda[-.0-9]*)/.*|/usr/[a-z0-9_]*-linux-gnu/.*|/lib(64)?/"
    ".*"
    "|/nix/store/.*|/opt/(conda|homebrew|intel|nvidia|rh|rocm|ros).*|.*/envs/.*/(include|lib)/.*"
    "|.*/bin/[-_a-z0-9]*";
static const char *const package_folders[] = {
    "/site-packages/", "/dist-packages/", "/node_modules/",    "cargo/registry/",
    "cargo/git/",      "/pkg/mod/",       "/vcpkg_installed/", "/.conan"};

/* Names are for what has no debug information to say where it comes from, and for what code cannot
 * show: a container that keeps the block, but for whoever fills it. They go by their outermost
 * namespace, since one long pattern would be slow. */
static const struct {
    const char *start;
    const char *rest;
} wrapper_namespaces[] = {
    {"std::", ".*"},
    {"__gnu_cxx::", ".*"},
    {"boost::", ".*"},
    {"absl::", ".*"},
    {"Eigen::", ".*"},
    {"alloc::", ".*"},
    {"hashbrown::", ".*"},
    {"smallvec::", ".*"},
    {"__rustc::", ".*"},
    {"core::", "(alloc|array|cell|clone|convert|fmt|iter|ops|option|result|slice|str)::.*"},
    {"llvm::", "(BumpPtrAllocatorImpl|Small(Vector|PtrSet)[A-Za-z]*|(Small)?DenseMap(Base)?"
               "|StringMap[A-Za-z]*|FoldingSetBase|sys::Memory)::.*"},
    {"java.", ".*"},
    {"jdk.", ".*"},
    {"sun.", ".*"},
    {"runtime.", ".*"},
    /* These map memory. */
    {"os::", "(Linux|Posix)::.*|(pd_)?(commit|map)_memory.*"},
    {"v8::", "(base|internal)::(OS|(Bounded)?PageAllocator|VirtualMemory|MemoryAllocator)::.*"},
    {"memmap", "2?::.*"},
};

static const char wrappers_in_any_scope[] = "operator new(\\[\\])?|m(map(64)?|remap|protect)";

static const char wrappers_in_c[] =
    "[xez]((m|c|re)alloc|(str|mem)n?dup|v?asprintf)|__r(ust|dl|g)_(alloc(_zeroed)?|realloc)"
    "|_obstack_(newchunk|begin.*)|call_chunkfun|Perl_sv_grow(_fresh)?"
    "|_PyObject_(Arena(Mmap|Alloc)|VirtualAlloc)|x?_cgo_.*";

/* What cgo puts between Go and C. */
static const char wrappers_in_go[] = "_(C2?func|cgo)_.*";

/* A stream's buffer is not for whoever first reads or writes. And the compiler inlines the user's
 * lambda into the others, so without debug information they are all that is left of it. */
static const char holders_in_libraries[] =
    "_IO_w?file_doallocate|std::(_Function_handler|thread::_State_impl|__function::__func"
    "|__thread_proxy|sys(_common)?::backtrace::__rust_begin_short_backtrace).*";

static const char like_malloc[] = ".*(([MmCc]|[Rr]e)alloc|([Ss]tr[Nn]?|[Mm]em)[Dd]up|memalign).*";

bool is_standard_library(const char *module)
{
    for (size_t i = 0; i < COUNT_OF(standard_libraries); i++)
        if (starts_with(module, standard_libraries[i]))
            return true;
    return false;
}

static bool is_in_wrapper_namespace(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(wrapper_namespaces); i++)
        if (*name == *wrapper_namespaces[i].start && starts_with(name, wrapper_namespaces[i].start))
            return pattern_matches(wrapper_namespaces[i].rest,
                                   name + strlen(wrapper_namespaces[i].start));
    return false;
}

enum name_meaning meaning_of_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    const char *last = colon ? colon + 1 : name;
    const char *in_package = strstr(name, "._");
    if (pattern_matches(holders_in_libraries, name))
        return NAME_OF_HOLDER;
    if (pattern_matches(wrappers_in_any_scope, last) || is_in_wrapper_namespace(name) ||
        (!colon && pattern_matches(wrappers_in_c, name)) ||
        (in_package && pattern_matches(wrappers_in_go, in_package + 1)))
        return NAME_OF_WRAPPER;
    bool may_match = strstr(last, "al") || strstr(last, "up");
    return may_match && pattern_matches(like_malloc, last) ? NAME_LIKE_MALLOC : NAME_PLAIN;
}

static bool has_any(const char *path, const char *const *parts, size_t count)
{
    while (count > 0 && !strstr(path, parts[count - 1]))
        count--;
    return count > 0;
}

enum source_origin origin_of_path(const char *path)
{
    if (has_any(path, package_folders, COUNT_OF(package_folders)))
        return SOURCE_INSTALLED;
    if (pattern_matches(standard_sources, path) ||
        has_any(path, standard_folders, COUNT_OF(standard_folders)))
        return SOURCE_STANDARD;
    return pattern_matches(installed_paths, path) && !strstr(path, "/include/c++/")
               ? SOURCE_INSTALLED
               : SOURCE_OWN;
}
