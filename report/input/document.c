#include "report/input/document.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { MOST_DEPTH = 2048, FIRST_CAPACITY = 1024, SURE_DIGITS = 18 };

struct parser {
    struct document *document;
    yajl_handle yajl;
    char *text;
    size_t bytes;
    const char *const *skipped_keys;
    const char *refusal; /* of what yajl would take */
    size_t count;
    const char *key;
    uint16_t key_hash;
    size_t skipped_depth;
    size_t depth;
    uint32_t open[MOST_DEPTH]; /* indexes of the containers */
};

static uint16_t hash_key(const char *key, size_t length)
{
    return (uint16_t)(length << 8 | (unsigned char)*key);
}

static bool refuse(struct parser *parser, const char *cause)
{
    parser->refusal = cause;
    return false;
}

static bool grow(struct document *document)
{
    size_t capacity = MAX(2 * document->capacity, FIRST_CAPACITY);
    struct value *values = g_try_renew(struct value, document->values, capacity);
    if (values) {
        document->values = values;
        document->capacity = capacity;
    }
    return values != NULL;
}

static inline bool add(struct parser *parser, struct value value)
{
    struct document *document = parser->document;
    if (parser->skipped_depth > 0)
        return true;
    if (unlikely(parser->count == document->capacity) && !grow(document))
        return refuse(parser, "there is no memory for more");
    if (parser->depth > 0)
        document->values[parser->open[parser->depth - 1]].count++;
    value.key = g_steal_pointer(&parser->key);
    value.key_hash = parser->key_hash;
    document->values[parser->count++] = value;
    return true;
}

static int on_null(void *parser)
{
    return add(parser, (struct value){.kind = VALUE_OTHER});
}

static int on_flag(void *parser, int flag)
{
    return add(parser, (struct value){.kind = VALUE_FLAG, .integer = flag});
}

static struct value unusual_number(const char *text, size_t length)
{
    g_autofree char *copy = g_strndup(text, length);
    char *end;
    errno = 0;
    int64_t integer = g_ascii_strtoll(copy, &end, 10);
    if (!*end)
        return (struct value){.kind = errno ? VALUE_OTHER : VALUE_INTEGER, .integer = integer};
    double real = g_ascii_strtod(copy, NULL);
    if (fabs(real) < (double)INT64_MAX && real == trunc(real))
        return (struct value){.kind = VALUE_INTEGER, .integer = (int64_t)real};
    return (struct value){.kind = VALUE_OTHER};
}

static int on_number(void *context, const char *text, size_t length)
{
    struct parser *parser = context;
    if (parser->skipped_depth > 0)
        return true;
    int64_t integer = 0;
    size_t at = 0;
    for (; at < MIN(length, SURE_DIGITS) && text[at] >= '0' && text[at] <= '9'; at++)
        integer = 10 * integer + (text[at] - '0');
    return add(parser, at == length ? (struct value){.kind = VALUE_INTEGER, .integer = integer}
                                    : unusual_number(text, length));
}

/* A string with no escapes stays where it is, and ends in place of its quote. NULL is a refusal. */
static inline char *keep(struct parser *parser, const unsigned char *string, size_t length)
{
    size_t offset = (uintptr_t)string - (uintptr_t)parser->text;
    if (likely(offset < parser->bytes)) {
        parser->text[offset + length] = '\0';
        return parser->text + offset;
    }
    if (memchr(string, '\0', length)) {
        refuse(parser, "text may not hold \\u0000");
        return NULL;
    }
    return g_string_chunk_insert_len(parser->document->unescaped, (const char *)string,
                                     (gssize)length);
}

static int on_text(void *context, const unsigned char *string, size_t length)
{
    struct parser *parser = context;
    if (parser->skipped_depth > 0)
        return true;
    char *text = keep(parser, string, length);
    return text &&
           add(parser, (struct value){.kind = VALUE_TEXT, .text = text, .count = (uint32_t)length});
}

static int on_key(void *context, const unsigned char *string, size_t length)
{
    struct parser *parser = context;
    if (parser->skipped_depth > 0)
        return true;
    if (!(parser->key = keep(parser, string, length)))
        return false;
    parser->key_hash = hash_key(parser->key, length);
    return true;
}

static bool open_container(struct parser *parser, enum value_kind kind)
{
    if (parser->depth + parser->skipped_depth == MOST_DEPTH)
        return refuse(parser, "it is nested too deeply");
    if (parser->skipped_depth > 0) {
        parser->skipped_depth++;
        return true;
    }
    if (!add(parser, (struct value){.kind = (uint8_t)kind}))
        return false;
    parser->open[parser->depth++] = (uint32_t)parser->count - 1;
    return true;
}

static char *position(const struct parser *parser)
{
    return parser->text + yajl_get_bytes_consumed(parser->yajl);
}

static int on_object(void *parser)
{
    return open_container(parser, VALUE_OBJECT);
}

static int on_list(void *context)
{
    struct parser *parser = context;
    if (!parser->key || parser->depth == MOST_DEPTH ||
        !g_strv_contains(parser->skipped_keys, parser->key))
        return open_container(parser, VALUE_LIST);
    bool is_added =
        add(parser, (struct value){.kind = VALUE_SKIPPED, .text = position(parser) - 1});
    parser->skipped_depth = 1;
    return is_added;
}

static int on_end(void *context)
{
    struct parser *parser = context;
    struct value *values = parser->document->values;
    if (parser->skipped_depth == 0) {
        size_t index = parser->open[--parser->depth];
        values[index].descendants = parser->count - index - 1;
    } else if (--parser->skipped_depth == 0) {
        struct value *list = &values[parser->count - 1];
        list->count = (uint32_t)(position(parser) - list->text);
    }
    return true;
}

static void describe_fault(const struct parser *parser, const char *end, struct syntax_fault *fault)
{
    fault->line = 1;
    for (const char *at = parser->text; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        fault->line++;
    if (parser->refusal) {
        g_strlcpy(fault->cause, parser->refusal, sizeof fault->cause);
        return;
    }
    /* "parse error: CAUSE.\n" */
    unsigned char *message = yajl_get_error(parser->yajl, false, NULL, 0);
    const char *colon = strstr((char *)message, ": ");
    g_strlcpy(fault->cause, colon ? colon + 2 : "", sizeof fault->cause);
    yajl_free_error(parser->yajl, message);
    g_strchomp(fault->cause);
    if (g_str_has_suffix(fault->cause, "."))
        fault->cause[strlen(fault->cause) - 1] = '\0';
}

bool document_parse(struct document *document, char *text, size_t bytes,
                    const char *const *skipped_keys, struct syntax_fault *fault)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_flag,
                                             .yajl_number = on_number,
                                             .yajl_string = on_text,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_list,
                                             .yajl_end_array = on_end};
    g_clear_pointer(&document->unescaped, g_string_chunk_free);
    document->unescaped = g_string_chunk_new(KIB);
    struct parser parser = {document, .text = text, .bytes = bytes, .skipped_keys = skipped_keys};
    parser.yajl = yajl_alloc(&callbacks, NULL, &parser);
    bool is_sound = yajl_parse(parser.yajl, (unsigned char *)text, bytes) == yajl_status_ok;
    const char *end = is_sound ? text + bytes : position(&parser);
    fault->is_at_end = is_sound;
    is_sound = is_sound && yajl_complete_parse(parser.yajl) == yajl_status_ok;
    if (!is_sound)
        describe_fault(&parser, end, fault);
    yajl_free(parser.yajl);
    return is_sound;
}

void document_clear(struct document *document)
{
    g_free(document->values);
    g_clear_pointer(&document->unescaped, g_string_chunk_free);
    *document = (struct document){0};
}

const struct value *value_member(const struct value *object, const char *key)
{
    static const struct value repeated = {.kind = VALUE_REPEATED};
    if (!value_is(object, VALUE_OBJECT))
        return NULL;
    uint16_t hash = hash_key(key, strlen(key));
    const struct value *found = NULL;
    const struct value *member = object + 1;
    for (uint32_t i = 0; i < object->count; i++, member = value_after(member))
        if (member->key_hash == hash && strcmp(member->key, key) == 0)
            found = found ? &repeated : member;
    return found;
}
