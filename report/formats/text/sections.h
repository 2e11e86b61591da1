/* The sections of a full text report on one process. Each writes nothing if it has nothing
 * to say. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/table.h"
#include "stats/text/units.h"

/* Starts a section. `note` says how to read it, and may be NULL. */
void write_section_title(struct writer *out, const char *title, const char *note);

/* A sentence under a table. It may hold users' text. */
__attribute__((format(printf, 2, 3))) void write_remark(struct writer *out, const char *format,
                                                        ...);

/* The table of spans, which tasks have too. */
void write_span_table(struct writer *out, const struct span_row *spans, size_t count);

/* In the order of the report. */
#define SECTIONS(X) \
    X(limit)        \
    X(leaks)        \
    X(residency)    \
    X(sizes)        \
    X(phase_arenas) \
    X(tags) X(spans) X(timeline) X(epochs) X(traffic) X(tasks) X(lifetimes) X(pauses)

#define DECLARE_SECTION(name) \
    void write_##name##_section(struct writer *out, const struct process *process);
SECTIONS(DECLARE_SECTION)

void write_sections(struct writer *out, const struct process *process);
