#include "stats/blame/runtimes.h"

#include "stats/blame/pattern.h"
#include "stats/profile/profile.h"
#include "stats/strings.h"

/* The innermost frame that matches decides. */
static const struct {
    const char *functions;
    const char *name;
    const char *module; /* where the names alone are too common; or NULL */
} pools[] = {
    {"v8::internal::(SemiSpace|(Paged)?NewSpace|PagedSpaceForNewSpace).*",
     "V8's young objects (--max-semi-space-size)", NULL},
    {"v8::internal::([A-Za-z]*Space(Base)?|[A-Za-z]*AllocatorPolicy|Heap)::.*",
     "V8's heap (--max-old-space-size)", NULL},
    {"v8::internal::(BackingStore|wasm::).*", "WebAssembly and resizable buffers", NULL},
    {"CodeHeap::.*", "Java's JIT code (-XX:ReservedCodeCacheSize)", "libjvm.so"},
    {"[Mm]etaspace::.*", "Java's classes (-XX:MaxMetaspaceSize)", "libjvm.so"},
    {"([A-Za-z0-9]*(CollectedHeap|HeapRegionManager|Generation)|PS(Old|Young)Gen|PSVirtualSpace"
     "|(Serial|ParallelScavenge|Shenandoah|Epsilon)Heap)::.*",
     "the Java heap (-Xmx)", "libjvm.so"},
    {"x_cgo_mmap|runtime(/cgo|\\.).*", GO_HEAP_NAME, NULL},
};

static const char *pool_by_frame(const struct frame *frame)
{
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        if ((!pools[i].module || strcmp(frame->module, pools[i].module) == 0) &&
            pattern_matches(pools[i].functions, frame->name))
            return pools[i].name;
    return NULL;
}

/* The function that maps them has no symbol in most builds, but they all have one size. */
static bool maps_python_arenas(const struct site *site)
{
    const char *module = site->full_stack->frame->module;
    const struct cost *cost = &site->row->cost;
    int64_t call_bytes = cost->allocated_bytes / larger(cost->allocations, 1);
    return (starts_with(module, "python") || starts_with(module, "libpython")) &&
           (call_bytes == MIB || call_bytes == 256 * KIB);
}

const char *runtime_pool_of(const struct site *site)
{
    if (maps_python_arenas(site))
        return "Python's small objects (PYTHONMALLOC=malloc)";
    /* Its workers inherit them, and so have no stack for them. */
    const char *program = site->process->program;
    if (site->row->shared_bytes > 0 && program && pattern_matches("post(gres|master)", program))
        return "PostgreSQL's buffers (shared_buffers)";
    const char *name = NULL;
    for (const struct stack *at = site->full_stack; at && !name; at = at->caller)
        name = pool_by_frame(at->frame);
    return name;
}

const char *runtime_pool_for_summary(const struct site *site)
{
    return site->stack->frame->is_script && maps_python_arenas(site) ? NULL : runtime_pool_of(site);
}

static const struct {
    const char *function;
    const char *advice;
} interpreters[] = {
    {"_PyEval_EvalFrameDefault", "python -X perf names Python's functions, from 3.12 on"},
    {"Builtins_InterpreterEntryTrampoline",
     "node --perf-basic-prof --interpreted-frames-native-stack names JavaScript's"},
};

const char *runtime_advice_for(const struct site *site)
{
    if (site->stack->frame->is_script)
        return NULL;
    for (const struct stack *at = site->stack; at && !at->frame->is_script; at = at->caller)
        for (size_t i = 0; i < COUNT_OF(interpreters); i++)
            if (strcmp(at->frame->name, interpreters[i].function) == 0 &&
                !(at->caller && at->caller->frame->is_script))
                return interpreters[i].advice;
    return NULL;
}
