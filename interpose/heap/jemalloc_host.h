/* What the private jemalloc sees of the system. Standing in between keeps it from touching errno or
 * reading settings that are meant for the program's own jemalloc, and shows which memory is its. */
#pragma once

#include "stats/basics.h"

/* Whether the address is in memory that jemalloc has mapped. */
bool jemalloc_owns(const void *address);

/* Visits that memory without a lock, so the view may be a moment old. */
void jemalloc_visit_mappings(void (*visit)(void *context, uintptr_t start, size_t bytes),
                             void *context);

/* Tells the record how much that is. */
void jemalloc_report_mapped_bytes(void);

/* The lower of the limits on address space and on data, or UINT64_MAX. */
uint64_t address_space_limit_bytes(void);
