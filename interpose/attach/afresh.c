#include "interpose/attach/afresh.h"

#include "interpose/heap/thread.h"
#include "interpose/platform/sandbox.h"
#include "stats/host/pages.h"

#include <string.h>

enum { MOST_SEGMENTS = 4 };

/* From attach.ld. */
INTERNAL extern char kept_start[];
INTERNAL extern char kept_end[];

/* Memory whose first bytes began with values, and the rest as zeroes. */
struct first_state {
    struct range bytes;
    const char *values;
    size_t value_bytes;
};

KEPT static struct {
    struct first_state rows[MOST_SEGMENTS];
    size_t count;
} segments;
KEPT static struct first_state storage; /* its range is relative */

KEPT bool afresh_is_due;
static struct record *counted_record;

static struct range range_of(const struct object *library, const Elf64_Phdr *segment)
{
    uintptr_t start = library->bias + segment->p_vaddr;
    return (struct range){start, start + segment->p_memsz};
}

static bool remember(const struct object *library, const Elf64_Phdr *segment, struct range locked)
{
    struct range bytes = range_of(library, segment);
    uintptr_t values_end = bytes.start + segment->p_filesz;
    if (locked.start < bytes.end && locked.end > bytes.start)
        bytes.start = lower(locked.end, bytes.end);
    size_t value_bytes = higher(values_end, bytes.start) - bytes.start;
    char *values = pages_map_unlisted(value_bytes + 1, PAGE_BYTES);
    if (!values || segments.count == MOST_SEGMENTS)
        return false;
    memcpy(values, (void *)bytes.start, value_bytes);
    segments.rows[segments.count++] = (struct first_state){bytes, values, value_bytes};
    return true;
}

bool afresh_remember(const struct object *library)
{
    const Elf64_Phdr *end = library->segments + library->segment_count;
    struct range locked = {0};
    for (const Elf64_Phdr *segment = library->segments; segment < end; segment++) {
        if (segment->p_type == PT_GNU_RELRO)
            locked = range_of(library, segment);
        if (segment->p_type == PT_TLS)
            storage = (struct first_state){
                {0, segment->p_memsz}, (char *)range_of(library, segment).start, segment->p_filesz};
    }
    segments.count = 0;
    for (const Elf64_Phdr *segment = library->segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
            !remember(library, segment, locked))
            return false;
    return true;
}

void afresh_note_record(struct record *record)
{
    counted_record = record;
}

static void zero(uintptr_t start, uintptr_t end, bool may_advise)
{
    if (start >= end)
        return;
    uintptr_t first = may_advise ? lower(round_up(start, LARGEST_PAGE_BYTES), end) : end;
    uintptr_t last = higher(end - end % LARGEST_PAGE_BYTES, first);
    memset((void *)start, 0, first - start);
    if (first < last)
        pages_clear((void *)first, last - first);
    memset((void *)last, 0, end - last);
}

void afresh_in_process(void)
{
    if (!sandbox_allows(SYS_munmap, 0))
        return;
    bool may_advise = sandbox_allows(SYS_madvise, 0);
    record_destroy(shared_swap(&counted_record, NULL));
    sandbox_forget_filters(); /* their rules are about to go */
    pages_unmap_all();
    FOR_EACH (segment, segments) {
        uintptr_t zeroes = segment->bytes.start + segment->value_bytes;
        memcpy((void *)segment->bytes.start, segment->values, segment->value_bytes);
        zero(zeroes, lower(segment->bytes.end, (uintptr_t)kept_start), may_advise);
        zero(higher(zeroes, (uintptr_t)kept_end), segment->bytes.end, may_advise);
    }
    shared_write(&afresh_is_due, false);
}

void afresh_in_thread(struct range kept)
{
    volatile char *start = (char *)__builtin_thread_pointer() + cpu_own_storage_offset();
    for (size_t at = 0; at < storage.bytes.end; at++)
        if ((uintptr_t)(start + at) < kept.start || (uintptr_t)(start + at) >= kept.end)
            start[at] = (char)(at < storage.value_bytes ? storage.values[at] : 0);
    /* The program's handlers are not wrapped, so nothing else keeps them off the shim's stacks. */
    self.signal_stack = (struct range){0, UINTPTR_MAX};
}
