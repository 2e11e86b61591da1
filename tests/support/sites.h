/* Reads the call sites of a profile by the names of their functions. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* The processes of a profile or a folder of them, with their frames named. */
json_t *named_processes(const char *path);

/* A site's functions from the allocator outwards, each followed by a space. */
char *stack_of(json_t *site);

/* The sum of a figure over the sites whose stack matches a regular expression. */
int64_t sum_of_sites(json_t *process, const char *pattern, const char *figure);

#define assert_sites(process, pattern, figure, expected) \
    sites_assert(process, pattern, figure, expected, __FILE__, __LINE__)
void sites_assert(json_t *process, const char *pattern, const char *figure, int64_t expected,
                  const char *file, int line);
