#include "stats/text/json_fields.h"

#include "stats/strings.h"

#include <string.h>

static void emit_object(struct json_writer *json, const char *key, const struct field *fields,
                        const void *row)
{
    emit_open(json, key, '{', JSON_ONE_LINE);
    emit_fields(json, fields, row);
    emit_close(json, '}');
}

static void emit_list(struct json_writer *json, const struct field *field, const void *value)
{
    any_list list;
    memcpy(&list, value, sizeof list);
    emit_open(json, field->key, '[', field->members ? JSON_LINES : JSON_ONE_LINE);
    for (size_t i = 0; i < list.count; i++) {
        const void *row = list.rows + i * field->row_bytes;
        if (field->members)
            emit_object(json, NULL, field->members, row);
        else
            emit_text(json, NULL, *(const char *const *)row);
    }
    emit_close(json, ']');
}

static void emit_field(struct json_writer *json, const struct field *field, const void *row)
{
    const void *value = (const char *)row + field->offset;
    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_NUMBER: /* kept in range, so that whatever is written can be read */
        emit_integer(json, field->key,
                     smaller(larger(*(const int64_t *)value, field->least), field->most));
        break;
    case FIELD_FLAG:
        emit_flag(json, field->key, *(const bool *)value);
        break;
    case FIELD_TEXT:
        if (!field->is_rare || has_text(*(const char *const *)value))
            emit_text(json, field->key, *(const char *const *)value);
        break;
    case FIELD_CHOICE:
        emit_text(json, field->key, field->choices[*(const int *)value]);
        break;
    case FIELD_FLAT:
        emit_fields(json, field->members, value);
        break;
    case FIELD_METRICS:
        FOR_EACH_METRIC (metric, totals)
            emit_field(json, &field->members[metric], row);
        break;
    case FIELD_OBJECT:
    case FIELD_SECTION:
        if (field->kind == FIELD_OBJECT || *(const bool *)value)
            emit_object(json, field->key, field->members, value);
        break;
    case FIELD_TEXTS:
    case FIELD_LIST:
        emit_list(json, field, value);
        break;
    }
}

void emit_fields(struct json_writer *json, const struct field *fields, const void *row)
{
    for (const struct field *field = fields; field->key; field++)
        emit_field(json, field, row);
}
