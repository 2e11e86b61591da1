/* Writing JSON without allocating. A zeroed struct with `out` set is at the start of a document.
 * `key` is NULL for the document itself and for the items of an array. It is the program's own
 * text, and needs no escapes.
 */
#pragma once

#include "stats/text/writer.h"

struct json_writer {
    struct writer *out;
    int depth;
    int one_line_depth; /* where the one-line container that is open began, or 0 */
    bool has_items;     /* in the innermost container */
};

enum json_layout { JSON_LINES, JSON_ONE_LINE };

/* `bracket` is '{' or '['. All that is inside a one-line container stays on that line. */
void emit_open(struct json_writer *json, const char *key, char bracket, enum json_layout layout);
/* `bracket` is '}' or ']'. */
void emit_close(struct json_writer *json, char bracket);

/* An array of what the next statement emits. That must not jump out. */
#define EMIT_ARRAY(json, key, layout)                               \
    for (int open_ = (emit_open(json, key, '[', layout), 1); open_; \
         open_ = (emit_close(json, ']'), 0))

void emit_integer(struct json_writer *json, const char *key, int64_t value);
void emit_flag(struct json_writer *json, const char *key, bool value);

/* Any bytes: those that are not UTF-8 become the text \xNN. The result is also safe on a terminal
 * and inside an HTML script element. */
void emit_text(struct json_writer *json, const char *key, const char *text);

/* Items of a one-line array, as another json_writer has written them. */
void emit_copy(struct json_writer *json, const char *items, size_t bytes);
