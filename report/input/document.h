/* A JSON text, parsed into one array of values that point into it. */
#pragma once

#include "report/errors.h"
#include "stats/basics.h"

enum value_kind {
    VALUE_OTHER,    /* null, or a number that is no 64-bit integer */
    VALUE_REPEATED, /* stands for the members of an object that share a key */
    VALUE_FLAG,
    VALUE_INTEGER, /* also 1.0 and 1e+18, which is how tools such as jq may write integers back */
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_OBJECT,
    VALUE_SKIPPED, /* a list that was only checked: its text is JSON, and is not terminated */
};

/* Its items or members follow it, each before its own. */
struct value {
    const char *key; /* in an object */
    union {
        int64_t integer; /* or a flag */
        char *text;
        size_t descendants;
    };
    uint32_t count; /* of items, members, or bytes of text */
    uint16_t key_hash;
    uint8_t kind;
};

/* A zeroed one is ready, and one that is used again keeps its memory. */
struct document {
    struct value *values; /* the first is the whole */
    size_t capacity;
    GStringChunk *unescaped;
};

struct syntax_fault {
    size_t line;
    bool is_at_end; /* more text might have made it whole */
    char cause[96];
};

/* Changes `text`, which must outlive the values and be shorter than 4 GiB. Lists under
 * `skipped_keys`, which end with NULL, are skipped. */
bool document_parse(struct document *document, char *text, size_t bytes,
                    const char *const *skipped_keys, struct syntax_fault *fault);
void document_clear(struct document *document);
#define AUTO_DOCUMENT __attribute__((cleanup(document_clear)))

/* The following take NULL, which is what a missing member is. */
const struct value *value_member(const struct value *object, const char *key);

static inline bool value_is(const struct value *value, enum value_kind kind)
{
    return value && value->kind == kind;
}

static inline const char *value_text(const struct value *value)
{
    return value_is(value, VALUE_TEXT) ? value->text : NULL;
}

static inline size_t value_length(const struct value *list)
{
    return value_is(list, VALUE_LIST) ? list->count : 0;
}

/* The next item or member in the same container. */
static inline const struct value *value_after(const struct value *value)
{
    return value + 1 +
           (value->kind == VALUE_LIST || value->kind == VALUE_OBJECT ? value->descendants : 0);
}
