#include "interpose/scan/roots.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/scannable.h"
#include "interpose/mapped/mapped.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/thread_stacks.h"
#include "interpose/scan/regions.h"
#include "stats/sort.h"

#include <dlfcn.h>

#define IGNORED_KIND "ignored"

enum { WORD_BYTES = sizeof(uintptr_t) };

struct thread_roots {
    uintptr_t pointer; /* first, for by_address */
    uintptr_t stack_pointer;
    struct range stack; /* its own, though it may be running on another; empty for the first */
    const mcontext_t *registers; /* NULL unless it was stopped */
};

struct roots {
    struct graph *graph;
    const struct kept_registers *exit;
    bool others_run;
    LIST(struct thread_roots) threads; /* by pointer */
    struct regions regions;
    struct root_row *row; /* of the kind being searched */
};

static void search(struct roots *roots, uintptr_t start, uintptr_t end)
{
    roots->row->scanned_bytes += graph_search_memory(roots->graph, (struct range){start, end});
}

static void search_words(void *context, const void *words, size_t bytes)
{
    struct roots *roots = context;
    roots->row->scanned_bytes += graph_search_words(roots->graph, words, bytes);
}

/* The first thread whose storage ends above the address, or the end of the list. */
static const struct thread_roots *thread_above(const struct roots *roots, uintptr_t address)
{
    const struct thread_roots *thread = roots->threads.rows;
    for (size_t count = roots->threads.count; count > 0; count /= 2) {
        if (thread_storage(thread[count / 2].pointer).end <= address) {
            thread += count / 2 + 1;
            count--;
        }
    }
    return thread;
}

/* The first thread's storage, and a stack that the program gave, lie amid its other memory. */
static void search_around_threads(struct roots *roots, uintptr_t start, uintptr_t end)
{
    const struct thread_roots *last = roots->threads.rows + roots->threads.count;
    for (const struct thread_roots *thread = thread_above(roots, start); start < end; thread++) {
        struct range own =
            thread < last ? thread_storage(thread->pointer) : (struct range){end, end};
        if (thread < last && thread->stack.start)
            own.start = thread->stack.start;
        search(roots, start, lower(own.start, end));
        start = own.end;
    }
}

/* Read-only memory may have been written before it was protected, unless it is a file's. */
static bool may_hold_pointers(const struct area *area)
{
    const struct mapping *mapping = area->mapping;
    return area->owner == OWNER_PROGRAM && mapping->kind != MAPPING_DEVICE &&
           (mapping->kind != MAPPING_FILE || mapping->writable);
}

/* The kernel may have joined a mapping of the program's to an object's zeroed data. */
static uintptr_t end_of_globals(const struct area *area)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)area->start, &object) != 0)
        return area->start;
    return lower((uintptr_t)object.dlfo_map_end, area->end);
}

static void search_globals(struct roots *roots)
{
    FOR_EACH (area, roots->graph->space->areas)
        if (may_hold_pointers(area))
            search_around_threads(roots, area->start, end_of_globals(area));
}

/* What the program took with sbrk lies amid glibc's heap. */
static void search_own_break(void *roots, const struct mapped_range *range)
{
    if (range_is_of_break(range))
        search(roots, range->span.start, range->span.end);
}

static void search_mappings(struct roots *roots)
{
    range_list holes = roots->regions.withdrawn;
    FOR_EACH (area, roots->graph->space->areas) {
        if (!may_hold_pointers(area))
            continue;
        uintptr_t start = end_of_globals(area);
        for (; holes.count > 0 && holes.rows->start < area->end; holes.rows++, holes.count--) {
            search_around_threads(roots, start, holes.rows->start);
            start = higher(start, holes.rows->end);
            if (start > area->end)
                break;
        }
        search_around_threads(roots, start, area->end);
    }
    if (allocator.is_the_systems)
        mapped_visit(search_own_break, roots);
}

/* A thread that runs on another stack, a coroutine's or a signal's, may come back to any frame. */
static uintptr_t live_start(struct range stack, const struct thread_roots *thread)
{
    return range_holds_word(stack, thread->stack_pointer) ? thread->stack_pointer : stack.start;
}

static void search_first_stack(struct roots *roots, const struct thread_roots *thread)
{
    FOR_EACH (area, roots->graph->space->areas)
        if (area->mapping->kind == MAPPING_FIRST_STACK)
            search(roots, live_start((struct range){area->start, area->end}, thread), area->end);
}

static void search_storage(struct roots *roots, uintptr_t thread)
{
    struct range storage = thread_storage(thread);
    struct range own = thread_shim_storage(thread);
    search(roots, storage.start, own.start);
    search(roots, own.end, storage.end);
}

static bool is_listed(const struct roots *roots, uintptr_t pointer)
{
    const struct thread_roots *thread = thread_above(roots, pointer);
    return thread < roots->threads.rows + roots->threads.count && thread->pointer == pointer;
}

/* In a forked child, the parent's other threads look as if they had ended. What they held is no
 * more lost than it is in the parent. */
static bool may_be_at_work(const struct roots *roots, enum stack_use use)
{
    return use == STACK_CACHED ? fork_depth > 0 : roots->others_run;
}

static void search_unlisted_stack(void *context, uintptr_t thread, enum stack_use use)
{
    struct roots *roots = context;
    if (is_listed(roots, thread) || !may_be_at_work(roots, use))
        return;
    struct range stack = thread_stack(thread);
    if (stack.start)
        search(roots, stack.start, thread_storage(thread).start);
}

static void search_stacks(struct roots *roots)
{
    FOR_EACH (thread, roots->threads) {
        if (thread->pointer == thread_first().pointer)
            search_first_stack(roots, thread);
        else if (thread->stack.start)
            search(roots, live_start(thread->stack, thread), thread_storage(thread->pointer).start);
    }
    thread_stacks_visit(search_unlisted_stack, roots);
}

/* An ended thread keeps its result until it is joined. After that only its table of dynamic
 * storage, in one of the two words at the thread pointer, waits to be used again. */
static void search_unlisted_storage(void *context, uintptr_t thread, enum stack_use use)
{
    struct roots *roots = context;
    if (is_listed(roots, thread))
        return;
    if (may_be_at_work(roots, use))
        search_storage(roots, thread);
    else if (use == STACK_CACHED)
        search(roots, thread, thread + 2 * WORD_BYTES);
    else
        search(roots, thread_descriptor(thread).start, thread_descriptor(thread).end);
}

static void search_thread_storage(struct roots *roots)
{
    FOR_EACH (thread, roots->threads)
        search_storage(roots, thread->pointer);
    thread_stacks_visit(search_unlisted_storage, roots);
}

static void search_registers(struct roots *roots)
{
    search_words(roots, roots->exit, sizeof *roots->exit);
    FOR_EACH (thread, roots->threads)
        if (thread->registers)
            cpu_visit_registers(thread->registers, search_words, roots);
}

static void search_regions(struct roots *roots)
{
    FOR_EACH (region, roots->regions.registered)
        search(roots, region->start, region->end);
}

static void search_ignored(struct roots *roots)
{
    FOR_EACH (block, roots->graph->blocks) {
        if (block->fate != UNREACHED || !block->counted ||
            !(notes_of(block->start) & NOTED_IGNORED))
            continue;
        block->fate = REACHABLE;
        roots->row->marked_blocks++;
        graph_search_block(roots->graph, block);
    }
}

static void list_thread(struct roots *roots, uintptr_t pointer, uintptr_t stack_pointer,
                        const mcontext_t *registers)
{
    roots->threads.rows[roots->threads.count++] =
        (struct thread_roots){pointer, stack_pointer, thread_stack(pointer), registers};
}

static bool list_threads(struct roots *roots, const struct stop *stop, struct scratch *scratch)
{
    struct first_thread first = thread_first();
    uintptr_t own = (uintptr_t)__builtin_thread_pointer();
    bool has_first = own == first.pointer;
    size_t count = 2;
    for (const struct stopped_thread *thread = stop->threads; thread; thread = thread->next) {
        has_first |= thread->pointer == first.pointer;
        count++;
    }
    if (!LIST_RESERVE(roots->threads, scratch, count))
        return false;
    list_thread(roots, own, roots->exit->stack_pointer, NULL);
    if (!has_first) {
        bool has_ended = stop->complete && fork_depth == 0;
        list_thread(roots, first.pointer, has_ended ? first.frames_end : 0, NULL);
    }
    for (const struct stopped_thread *thread = stop->threads; thread; thread = thread->next)
        list_thread(roots, thread->pointer, cpu_stack_floor(thread->registers), thread->registers);
    LIST_SORT(roots->threads, by_address);
    return true;
}

static void count_marked(void *context, struct block *block)
{
    struct roots *roots = context;
    roots->row->marked_blocks += block->fate == UNREACHED && block->counted;
}

bool roots_search(struct graph *graph, const struct stop *stop, const struct kept_registers *exit,
                  const struct lsan_options *options, struct leaks *leaks, struct scratch *scratch)
{
    const struct {
        const char *name;
        void (*search)(struct roots *roots);
        bool is_used;
        bool is_rare; /* and so is listed only if it leads to a block */
    } kinds[] = {
        {"globals", search_globals, options->use_globals, false},
        {"stacks", search_stacks, options->use_stacks, false},
        {"tls", search_thread_storage, options->use_tls, false},
        {"registers", search_registers, options->use_registers, false},
        {"mappings", search_mappings, true, false},
        {"regions", search_regions, true, true},
        {IGNORED_KIND, search_ignored, true, true},
    };
    struct roots roots = {.graph = graph, .exit = exit, .others_run = !stop->complete};
    if (!list_threads(&roots, stop, scratch) ||
        !regions_list(&roots.regions, options->use_root_regions, scratch) ||
        !LIST_RESERVE(leaks->roots, scratch, COUNT_OF(kinds)))
        return false;
    graph->search = (struct search){UNREACHED, REACHABLE, count_marked, &roots};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!kinds[i].is_used)
            continue;
        roots.row = &leaks->roots.rows[leaks->roots.count];
        *roots.row = (struct root_row){.kind = kinds[i].name};
        kinds[i].search(&roots);
        leaks->roots.count += !kinds[i].is_rare || roots.row->marked_blocks > 0;
    }
    graph->search = (struct search){0};
    return true;
}

bool roots_spare_unnoted(struct graph *graph, struct leaks *leaks, struct scratch *scratch)
{
    if (!LIST_RESERVE(leaks->roots, scratch, 1))
        return false;
    struct root_row *row = &leaks->roots.rows[leaks->roots.count++];
    row->kind = IGNORED_KIND;
    FOR_EACH (block, graph->blocks) {
        if (block->counted && !(notes_of(block->start) & NOTED_LOST)) {
            block->fate = REACHABLE;
            row->marked_blocks++;
        }
    }
    return true;
}
