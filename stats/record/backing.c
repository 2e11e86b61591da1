#include "stats/record/backing.h"

#include "stats/host/pages.h"
#include "stats/host/probe.h"
#include "stats/host/range.h"
#include "stats/host/shared.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    LINE_BYTES = 64,
    FIRST_WINDOW_BYTES = 128 * KIB,
    LARGEST_FILE_BYTES = GIB,
    ALLOWANCE_BYTES = 128 * KIB,
};

void backing_attach(struct backing *backing, int fd, bool (*may_commit)(size_t bytes))
{
    /* A size past the limit would raise SIGXFSZ. */
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    size_t file_bytes = limit.rlim_cur < LARGEST_FILE_BYTES ? limit.rlim_cur : LARGEST_FILE_BYTES;
    if (file_bytes <= FIRST_WINDOW_BYTES || SYS(ftruncate, fd, file_bytes) < 0)
        return;
    long start = SYS(mmap, pages_hint(file_bytes), FIRST_WINDOW_BYTES + kernel_page_bytes(),
                     PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start < 0)
        return;
    backing->is_shared = true;
    backing->file_bytes = file_bytes;
    backing->may_commit = may_commit;
    backing->host = (struct tenancy *)(start + TENANCY_OFFSET);
    backing->windows[backing->window_count++] =
        (struct window){(char *)start, 0, FIRST_WINDOW_BYTES};
}

static const struct window *last_window(const struct backing *backing)
{
    return &backing->windows[backing->window_count - 1];
}

/* Moves a mapping of one page further into its file, in steps that the address space has room for.
 */
static long moved_on(long page, size_t distance)
{
    for (size_t step = distance; distance > 0;) {
        step = (size_t)smaller((int64_t)step, (int64_t)distance);
        long start =
            SYS(mremap, page, kernel_page_bytes(), step + kernel_page_bytes(), MREMAP_MAYMOVE);
        if (start < 0 && (start != -ENOMEM || (step = in_kernel_pages(step / 2)) < MIB))
            return start;
        if (start < 0)
            continue;
        SYS(munmap, start, step);
        page = start + (long)step;
        distance -= step;
    }
    return page;
}

/* Each window is followed by one more page of the file. Growing that page's mapping gives the next
 * window without a descriptor, and without moving anything in use. */
static bool add_window_after(struct backing *backing, const struct window *last, size_t bytes)
{
    if (backing->window_count == MAX_WINDOWS ||
        shared_read(&backing->host->used_bytes) + bytes > backing->file_bytes)
        return false;
    size_t offset =
        FIRST_WINDOW_BYTES + shared_add(&backing->host->used_bytes, (uint32_t)bytes) - bytes;
    if (offset + bytes > backing->file_bytes)
        return false;
    long start = moved_on((long)(last->start + last->bytes), offset - last->offset - last->bytes);
    if (start >= 0)
        start =
            SYS(mremap, start, kernel_page_bytes(), bytes + kernel_page_bytes(), MREMAP_MAYMOVE);
    if (start < 0)
        return false;
    backing->windows[backing->window_count++] = (struct window){(char *)start, offset, bytes};
    backing->used_bytes = 0;
    return true;
}

static bool add_window(struct backing *backing, size_t wanted_bytes)
{
    size_t held_bytes = 0;
    for (size_t i = 0; i < backing->window_count; i++)
        held_bytes += backing->windows[i].bytes;
    size_t bytes = (size_t)larger((int64_t)wanted_bytes, (int64_t)held_bytes / 2);
    return add_window_after(backing, last_window(backing), in_kernel_pages(bytes));
}

void backing_attach_as_guest(struct backing *backing, const struct backing *parent)
{
    if (!parent->is_shared || shared_read(&parent->host->guests) >= MOST_GUESTS ||
        shared_add(&parent->host->guests, 1) > MOST_GUESTS)
        return;
    backing->host = parent->host;
    backing->file_bytes = parent->file_bytes;
    backing->may_commit = parent->may_commit;
    backing->is_shared = add_window_after(backing, last_window(parent), FIRST_WINDOW_BYTES);
}

/* A page of the file is committed with its first byte. So pieces share a page only if they lie
 * wholly within it: the first of them commits it for all. */
static void *reserve_in_file(struct backing *backing, size_t bytes, uint32_t *offset)
{
    size_t page_bytes = kernel_page_bytes();
    bytes = round_up(bytes, bytes < page_bytes ? LINE_BYTES : page_bytes);
    if (backing->used_bytes % page_bytes + bytes > page_bytes)
        backing->used_bytes = in_kernel_pages(backing->used_bytes);
    if (backing->used_bytes + bytes > last_window(backing)->bytes && !add_window(backing, bytes))
        return NULL;
    size_t start = backing->used_bytes;
    backing->used_bytes += bytes;
    *offset = (uint32_t)(last_window(backing)->offset + start);
    return last_window(backing)->start + start;
}

void *backing_reserve(struct backing *backing, size_t bytes, uint32_t *offset)
{
    void *memory = backing->is_shared ? reserve_in_file(backing, bytes, offset) : NULL;
    if (memory)
        return memory;
    backing->is_shared = false;
    memory = scratch_take(&backing->private_memory, 1, round_up(bytes, LINE_BYTES) + LINE_BYTES);
    return (void *)round_up((uintptr_t)memory, LINE_BYTES);
}

static bool needs_commit(const struct backing *backing, uintptr_t address)
{
    for (size_t i = backing->committed_windows; i < backing->window_count; i++) {
        if (address - (uintptr_t)backing->windows[i].start < backing->windows[i].bytes)
            return true;
    }
    return false;
}

static bool commit_page(struct backing *backing, uintptr_t page)
{
    if (backing->is_shared && backing->committed_bytes % ALLOWANCE_BYTES == 0)
        backing->is_shared = backing->may_commit(ALLOWANCE_BYTES);
    backing->committed_bytes += kernel_page_bytes();
    if (backing->is_shared && probe_write((uint64_t *)page))
        return true;
    backing->is_shared = false;
    return SYS(mmap, page, kernel_page_bytes(), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) >= 0;
}

bool backing_commit(struct backing *backing, void *start, size_t bytes)
{
    if (!needs_commit(backing, (uintptr_t)start))
        return true;
    uintptr_t end = (uintptr_t)start + bytes;
    for (uintptr_t page = in_kernel_pages((uintptr_t)start); page < end;
         page += kernel_page_bytes()) {
        if (!commit_page(backing, page))
            return false;
    }
    return true;
}

void backing_commit_ahead(struct backing *backing, size_t bytes)
{
    if (!backing->is_shared || backing->committed_windows > 0 || !backing->may_commit(bytes) ||
        !add_window(backing, bytes))
        return;
    for (size_t i = 0; i < backing->window_count; i++)
        for (size_t at = 0; at < backing->windows[i].bytes; at += kernel_page_bytes())
            if (!is_readable((uintptr_t)backing->windows[i].start + at))
                return; /* in shared memory, reading a page commits it too */
    backing->committed_windows = backing->window_count;
}

void backing_make_private(struct backing *backing)
{
    for (const struct window *window = backing->windows;
         window < backing->windows + backing->window_count; window++) {
        long copy = SYS(mmap, NULL, window->bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        /* Unlike a load, this read of the file cannot raise SIGBUS. */
        for (size_t at = 0; copy >= 0 && at < window->bytes; at += kernel_page_bytes())
            if (is_readable((uintptr_t)window->start + at))
                memcpy((char *)copy + at, window->start + at, kernel_page_bytes());
        if (copy >= 0)
            SYS(mremap, copy, window->bytes, window->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                window->start);
    }
}

void backing_release(struct backing *backing)
{
    for (size_t i = 0; i < backing->window_count; i++) {
        bool is_last = i + 1 == backing->window_count;
        SYS(munmap, backing->windows[i].start,
            backing->windows[i].bytes + (is_last ? kernel_page_bytes() : 0));
    }
    scratch_release(&backing->private_memory);
}
