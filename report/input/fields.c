#include "report/input/fields.h"

#include <math.h>

bool add_to_sum(struct field_reader *reader, const struct field *field, int64_t amount)
{
    int64_t sum = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(reader->sums, field)) + ABS(amount);
    g_hash_table_insert(reader->sums, (void *)field, GSIZE_TO_POINTER(MIN(sum, MAX_AMOUNT)));
    return sum <= MAX_AMOUNT;
}

bool whole_number(const json_t *json, int64_t *value)
{
    double real = json_real_value(json);
    bool whole_real = json_is_real(json) && fabs(real) < (double)INT64_MAX && real == trunc(real);
    *value = whole_real ? (int64_t)real : json_integer_value(json);
    return whole_real || json_is_integer(json);
}

static bool read_number(struct field_reader *reader, const json_t *json, const struct field *field,
                        int64_t *value, GError **error)
{
    if (!json) {
        *value = field->least == -1 ? -1 : 0;
        return true;
    }
    if (!whole_number(json, value))
        return fail(error, " is not a whole number");
    if (*value < field->least || *value > field->most)
        return fail(error, " is out of range: %ld", *value);
    if (field->kind == FIELD_AMOUNT && *value && !add_to_sum(reader, field, *value))
        return fail(error, " is too large to add to the others: %ld", *value);
    return true;
}

static bool read_text(struct field_reader *reader, const json_t *json, const char **text,
                      GError **error)
{
    if (json && !json_is_string(json))
        return fail(error, " is not text");
    *text = json ? scratch_text(reader->scratch, json_string_value(json), json_string_length(json))
                 : "";
    return true;
}

static bool read_choice(const json_t *json, const struct field *field, int *value, GError **error)
{
    for (*value = 0; field->choices[*value]; ++*value)
        if (!json || g_strcmp0(json_string_value(json), field->choices[*value]) == 0)
            return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)field->choices);
    return fail(error, " is not one of %s", choices);
}

static bool read_list(struct field_reader *reader, const json_t *json, const struct field *field,
                      void *value, GError **error)
{
    if (json && !json_is_array(json))
        return fail(error, " is not a list");
    any_list list = {.count = json_array_size(json)};
    list.rows = scratch_take(reader->scratch, list.count, field->row_bytes);
    if (!list.rows)
        return fail(error, " does not fit in memory");
    memcpy(value, &list, sizeof list);
    for (size_t i = 0; i < list.count; i++) {
        void *row = list.rows + i * field->row_bytes;
        const json_t *item = json_array_get(json, i);
        if (field->members ? !read_fields(reader, item, field->members, row, error)
                           : !read_text(reader, item, row, error))
            return fail_within(error, "[%zu]", i);
    }
    return true;
}

/* `json` is NULL for a missing key. */
static bool read_field(struct field_reader *reader, const json_t *json, const struct field *field,
                       void *value, GError **error)
{
    if (!json && field->required)
        return fail(error, " is missing");
    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_NUMBER:
        return read_number(reader, json, field, value, error);
    case FIELD_FLAG:
        *(bool *)value = json_is_true(json);
        return !json || json_is_boolean(json) || fail(error, " is neither true nor false");
    case FIELD_TEXT:
        return read_text(reader, json, value, error);
    case FIELD_CHOICE:
        return read_choice(json, field, value, error);
    case FIELD_TEXTS:
    case FIELD_LIST:
        return read_list(reader, json, field, value, error);
    case FIELD_SECTION:
        *(bool *)value = json != NULL;
        break;
    case FIELD_FLAT:
    case FIELD_METRICS:
    case FIELD_OBJECT:
        break;
    }
    return read_fields(reader, json, field->members, value, error);
}

static bool read_member(struct field_reader *reader, const json_t *object,
                        const struct field *field, void *row, GError **error)
{
    if (field->kind == FIELD_FLAT)
        return read_fields(reader, object, field->members, (char *)row + field->offset, error);
    if (field->kind == FIELD_METRICS) {
        FOR_EACH_METRIC (metric, totals)
            if (!read_member(reader, object, &field->members[metric], row, error))
                return false;
        return true;
    }
    return read_field(reader, json_object_get(object, field->key), field,
                      (char *)row + field->offset, error) ||
           fail_within(error, ".%s", field->key);
}

bool read_fields(struct field_reader *reader, const json_t *object, const struct field *fields,
                 void *row, GError **error)
{
    if (object && !json_is_object(object))
        return fail(error, " is not an object");
    for (const struct field *field = fields; field->key; field++)
        if (!read_member(reader, object, field, row, error))
            return false;
    return true;
}
