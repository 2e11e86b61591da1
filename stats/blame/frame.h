/* One call of a stack, as reports show it. An inlined call is a frame like any other. */
#pragma once

#include "stats/blame/askers.h"
#include "stats/host/scratch.h"
#include "stats/profile/sites.h"
#include "stats/text/writer.h"

/* No text is NULL, unless it says so. */
struct frame {
    const char *name;     /* the function's short name, or else module+offset */
    const char *function; /* in full, or "" */
    const char *file;     /* or "" */
    int64_t line;
    const char *module;                  /* its base name */
    const struct location_row *location; /* NULL in the frame that stands for a missing stack */
    bool wrapper;                        /* always, whoever calls it */
    bool passes;                         /* at this call it only passes a size on */
    bool is_holder;                      /* the user has said that it is none */
    bool is_installed;                   /* its source came with a package */
    bool is_script;  /* of a language that calls C: Python, JavaScript, Java or Go */
    bool is_own;     /* its source is known, and neither that nor its module came with a package */
    bool says_alloc; /* in its name */
    bool is_main;
    bool starts_main;        /* it is the C library's start */
    struct askers *askers;   /* it is a wrapper if they are many; NULL if they do not matter */
    const char *folded_with; /* these two are NULL, or as in source_line and module_row */
    const char *why_unnamed;
    /* Equal for frames of one function, whatever the line, the folder or the load address. An
     * unnamed frame equals only itself, in the same build. */
    uint64_t key;
    uint64_t name_key; /* of the name alone, if it has a function */
    uint64_t build;    /* module_build of its module, or 0 */
};

static inline bool frame_is_wrapper(const struct frame *frame)
{
    return frame->wrapper || (frame->askers && askers_are_many(frame->askers));
}

/* Whether it is in the C library or its loader. */
bool frame_in_libc(const struct frame *frame);

/* "file.c:12" by base name, or else the module unless the name says it. */
void frame_write_place(struct writer *out, const struct frame *frame);
const char *frame_place_in(const struct frame *frame, struct scratch *scratch);

/* Keys are hashes, wide enough that equal keys may be taken for equal things. */
uint64_t key_with_number(uint64_t key, uint64_t number);
uint64_t key_with_text(uint64_t key, const char *text);

/* The same for frames of one function and line. */
uint64_t frame_line_key(const struct frame *frame);

uint64_t module_build(const struct module_row *module);
