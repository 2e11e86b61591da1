#include "stats/blame/wrappers.h"

#include "stats/blame/pattern.h"

static const char known_wrappers[] =
    /* C and its libraries */
    "_*(libc_)?(malloc|calloc|realloc|reallocarray|memalign|aligned_alloc|strn?dup|wcsdup)"
    "|_*v?asprintf(_chk|_internal)?|_*(IO_)?get(delim|line)|_obstack_(newchunk|begin.*)"
    "|call_chunkfun"
    /* Mapping memory: the JVM, V8, Python, LLVM, Rust */
    "|(.*::)?(mmap(64)?|mremap|mprotect)|os::((Linux|Posix)::.*|(pd_)?(commit|map)_memory.*)"
    "|v8::(base|internal)::(OS|(Bounded)?PageAllocator|VirtualMemory|MemoryAllocator)::.*"
    "|_PyObject_(Arena(Mmap|Alloc)|VirtualAlloc)|llvm::sys::Memory::.*|memmap2?::.*"
    /* gnulib, libiberty, git, the BSDs */
    "|(rpl_|do_)?x(i?n?m|i?c|2?i?n?re|i?z|p|char)alloc(z|array)?|xi?(str|mem)n?dup[0z]?"
    "|xv?asprintf|rpl_(m|c|re)alloc|e(m|c|re)alloc|estrn?dup|bfd_z?(m|re)?alloc|_objalloc_alloc"
    /* C++ */
    "|(.*::)?operator new(\\[\\])?|__cxa_allocate_exception"
    "|(std|__gnu_cxx|boost::(container|unordered)|absl::container_internal)::.*"
    /* Rust */
    "|(__rustc::)?__(rust|rdl|rg)_(alloc|alloc_zeroed|realloc)|(alloc|hashbrown|smallvec)::.*"
    "|core::(alloc|array|clone|convert|fmt|iter|ops|option|result|slice|str)::.*"
    /* Redis and Valkey, nginx, OpenSSL, jq, Lua */
    "|z(try)?(m|c|re)alloc(_usable|_num)?(_internal)?|zstrdup"
    "|_?sds(newlen|trynewlen|new|dup|empty|cat(len)?|Resize|RemoveFreeSpace|MakeRoomFor.*)"
    "|ngx_(c?alloc|memalign)"
    "|ngx_p[nc]?alloc(_block|_large|_small)?|CRYPTO_(malloc|zalloc|realloc|strn?dup|memdup)"
    "|jv_mem_.*|l_alloc|luaM_.*"
    /* Python */
    "|_?Py(Mem|Object)_(Raw)?(Malloc|Calloc|Realloc|Strdup)|_PyObject_(GC_)?(New|NewVar|Resize)"
    "|gc_alloc|_?PyType_(GenericAlloc|AllocNoTrack)"
    /* Perl and Ruby */
    "|Perl_(safesys(m|c|re)alloc|saves?(hared)?pvn?|sv_grow(_fresh)?)"
    "|(ruby|objspace)_(sized_)?x(m|c|re)alloc[02]?"
    /* SQLite */
    "|sqlite3(_(m|re)alloc(64)?|(Mem|Db|Page)?(Malloc|Realloc)(Zero|Raw|RawNN|OrFree)?|DbStrN?Dup)"
    "|db(MallocRaw|Realloc)Finish|mallocWithAlarm"
    /* GLib */
    "|g_(try_)?(m|re)alloc0?(_n)?|g_(strn?dup(_v?printf)?|memdup2?|vasprintf|slice_alloc0?)"
    /* LLVM */
    "|llvm::(safe_(m|c|re)alloc|allocate_buffer|(MallocAllocator|AllocatorBase|BumpPtrAllocatorImpl"
    "|SmallVector[A-Za-z]*|SmallPtrSet[A-Za-z]*|(Small)?DenseMap(Base)?|StringMap[A-Za-z]*"
    "|FoldingSetBase)::.*)";

/* The compiler inlines the user's lambda into these, so without debug information they are all
 * that is left of it. */
static const char lambda_hosts[] =
    "std::(_Function_handler|thread::_State_impl|__function::__func|__thread_proxy).*";

bool is_known_wrapper(const char *name)
{
    return pattern_matches(known_wrappers, name) && !pattern_matches(lambda_hosts, name);
}
