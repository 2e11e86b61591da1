#pragma once

#include <stdbool.h>
#include <stddef.h>

char *file_text(const char *path);

/* Also makes the folders that lead to it. */
void file_put(const char *path, const char *text);

bool file_exists(const char *path);

/* The paths that match a shell pattern, sorted, then NULL. */
char **files_matching(const char *pattern);
size_t files_count(const char *pattern);

/* The one path that matches. */
char *file_matching(const char *pattern);
