/* Reading one profile file, which is untrusted. */
#pragma once

#include "report/input/fields.h"

#include <stdio.h>

#define MAX_PROFILE_BYTES GIB

/* A zeroed one is ready, and one that is used again keeps its memory. */
struct profile_text {
    char *bytes;
    size_t capacity;
    struct document document;
};

void profile_text_clear(struct profile_text *text);

/* The errors of these two complete "PATH ...". Any thread may parse. */
bool profile_text_parse(struct profile_text *text, FILE *file, GError **error);

/* Appends its processes to an array of struct process. */
bool profile_text_read(const struct profile_text *text, struct field_reader *reader,
                       GArray *processes, GError **error);
