/* The memory of a loaded file, as its program headers describe it. */
#pragma once

#include "interpose/platform/range.h"

#include <elf.h>

struct segments {
    uintptr_t bias;
    const Elf64_Phdr *headers;
    size_t header_count;
};

static inline struct range segment_bytes(const struct segments *segments, const Elf64_Phdr *header)
{
    uintptr_t start = segments->bias + header->p_vaddr;
    return (struct range){start, start + header->p_memsz};
}

static inline struct range segment_pages(const struct segments *segments, const Elf64_Phdr *header)
{
    struct range bytes = segment_bytes(segments, header);
    return (struct range){kernel_page_of(bytes.start), in_kernel_pages(bytes.end)};
}

/* The segment around `address` that has all these flags, or an empty range. */
static inline struct range segment_around(const struct segments *segments, uintptr_t address,
                                          uint32_t flags)
{
    for (size_t i = 0; i < segments->header_count; i++) {
        const Elf64_Phdr *header = &segments->headers[i];
        if (header->p_type == PT_LOAD && (header->p_flags & flags) == flags &&
            range_holds_word(segment_pages(segments, header), address))
            return segment_pages(segments, header);
    }
    return (struct range){0};
}

static inline struct range readable_segment(const struct segments *segments, uintptr_t address)
{
    return segment_around(segments, address, PF_R);
}
