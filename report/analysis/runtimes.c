#include "report/analysis/runtimes.h"

/* Regular expressions for the starts of functions' names. The innermost frame that matches decides.
 */
static const struct {
    const char *functions;
    const char *name;
    const char *module; /* where the names alone are too common; or NULL */
} pools[] = {
    {"v8::internal::(SemiSpace|(Paged)?NewSpace|PagedSpaceForNewSpace)",
     "V8's young objects (--max-semi-space-size)", NULL},
    {"v8::internal::(\\w*Space(Base)?|\\w*AllocatorPolicy|Heap)::",
     "V8's heap (--max-old-space-size)", NULL},
    {"v8::internal::(BackingStore|wasm::)", "WebAssembly and resizable buffers", NULL},
    {"CodeHeap::", "Java's JIT code (-XX:ReservedCodeCacheSize)", "libjvm.so"},
    {"[Mm]etaspace::", "Java's classes (-XX:MaxMetaspaceSize)", "libjvm.so"},
    {"(\\w*CollectedHeap|\\w*HeapRegionManager|\\w*Generation|PS(Old|Young)Gen|PSVirtualSpace"
     "|(Serial|ParallelScavenge|Shenandoah|Epsilon)Heap)::",
     "the Java heap (-Xmx)", "libjvm.so"},
    {"x_cgo_mmap$|runtime/cgo|runtime\\.", GO_HEAP_NAME, NULL},
};

_Static_assert(COUNT_OF(pools) + 2 == RUNTIME_POOLS, "Python's and PostgreSQL's are not listed");

static const char *pool_by_frame(const struct frame *frame)
{
    static GRegex *patterns[COUNT_OF(pools)];
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        if (!patterns[i])
            patterns[i] = g_regex_new(pools[i].functions, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
        if ((!pools[i].module || strcmp(frame->module, pools[i].module) == 0) &&
            g_regex_match(patterns[i], frame->name, 0, NULL))
            return pools[i].name;
    }
    return NULL;
}

/* The function that maps them has no symbol in most builds, but they all have one size. */
static bool maps_python_arenas(const struct site *site)
{
    const char *module = site->full_stack->frame->module;
    const struct cost *cost = &site->row->cost;
    int64_t call_bytes = cost->allocated_bytes / larger(cost->allocations, 1);
    return (g_str_has_prefix(module, "python") || g_str_has_prefix(module, "libpython")) &&
           (call_bytes == MIB || call_bytes == 256 * KIB);
}

const char *runtime_pool_of(const struct site *site)
{
    if (maps_python_arenas(site))
        return "Python's small objects (PYTHONMALLOC=malloc)";
    /* Its workers inherit them, and so have no stack for them. */
    const char *program = site->process->program;
    if (site->row->shared_bytes > 0 &&
        (g_strcmp0(program, "postgres") == 0 || g_strcmp0(program, "postmaster") == 0))
        return "PostgreSQL's buffers (shared_buffers)";
    const char *name = NULL;
    for (const struct stack *at = site->full_stack; at && !name; at = at->caller)
        name = pool_by_frame(at->frame);
    return name;
}
