/* What the private jemalloc sees of the system. Standing in between keeps it from touching errno,
 * making system calls of its own, or reading settings that are meant for the program's jemalloc. */
#pragma once

#include "stats/basics.h"

enum { MOST_JEMALLOC_ARENAS = 1024 };

struct jemalloc_host {
    size_t page_bytes; /* its own, which may be larger than the kernel's */
    size_t arenas;
    void (*before_fork)(void);
    void (*in_parent)(void);
    void (*in_child)(void);
    bool (*may_grow)(void); /* set from outside, or NULL; jemalloc may hold locks */
};

/* Valid once it has started. */
extern struct jemalloc_host jemalloc_host;

/* Of the block that this thread is asking for, if that is more than a page; else 0. jemalloc does
 * not say, and would map too much and trim it. */
extern _Thread_local size_t jemalloc_wanted_alignment;

/* Lets it set the calling thread up. It crashes if memory runs out just then, so this holds some
 * ready. False, with nothing done, if that cannot be had. */
bool jemalloc_meet_thread(void);
