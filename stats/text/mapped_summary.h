/* What a summary says of the memory that the program mapped itself. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/strings.h"
#include "stats/text/sheet.h"

#define PYTHON_HINT "PYTHONMALLOC=malloc moves Python's small objects to the heap"

static inline bool is_python(const struct process *process)
{
    return process->program && starts_with(process->program, "python");
}

/* The most of the mapped peak that can have been resident. Pages that were never touched cost
 * nothing, and runtimes map many. */
int64_t mapped_bytes_in_use(const struct process *process);

/* Whether there is enough to mention, and whether it outweighs a heap of that size. */
bool mapped_matters(const struct process *process);
bool mapped_outweighs(const struct process *process, int64_t heap_bytes);

static inline bool mapped_leads(const struct process *process)
{
    return mapped_outweighs(process, process->totals.peak_bytes);
}

/* A line for each of the holders that the command has found. */
void sheet_mapped_holders(struct sheet *sheet, const struct process *process);

/* The lines that open a summary when mapped memory leads, and the one that follows the heap's when
 * it does not. */
void sheet_mapped_lead(struct sheet *sheet, const struct process *process);
void sheet_mapped_aside(struct sheet *sheet, const struct process *process);
