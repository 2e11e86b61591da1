#include "report/input/fields.h"

void field_reader_clear(struct field_reader *reader)
{
    g_clear_pointer(&reader->sums, g_hash_table_unref);
}

bool add_to_sum(struct field_reader *reader, const struct field *field, int64_t amount)
{
    if (!reader->sums)
        reader->sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    int64_t *sum = g_hash_table_lookup(reader->sums, field);
    if (!sum)
        g_hash_table_insert(reader->sums, (void *)field, sum = g_new0(int64_t, 1));
    bool fits = *sum + ABS(amount) <= MAX_AMOUNT;
    *sum = fits ? *sum + ABS(amount) : MAX_AMOUNT;
    return fits;
}

static bool read_number(struct field_reader *reader, const struct value *json,
                        const struct field *field, int64_t *value, GError **error)
{
    if (!json) {
        *value = field->least == -1 ? -1 : 0;
        return true;
    }
    if (json->kind != VALUE_INTEGER)
        return fail(error, " is not a whole number");
    *value = json->integer;
    if (*value < field->least || *value > field->most)
        return fail(error, " is out of range: %ld", *value);
    if (field->kind == FIELD_AMOUNT && *value && !add_to_sum(reader, field, *value))
        return fail(error, " is too large to add to the others: %ld", *value);
    return true;
}

static bool read_text(struct field_reader *reader, const struct value *json, const char **text,
                      GError **error)
{
    if (json && json->kind != VALUE_TEXT)
        return fail(error, " is not text");
    *text = json && json->count > 0 ? scratch_text(reader->scratch, json->text, json->count) : "";
    return true;
}

static bool read_choice(const struct value *json, const struct field *field, int *value,
                        GError **error)
{
    for (*value = 0; field->choices[*value]; ++*value)
        if (!json || g_strcmp0(value_text(json), field->choices[*value]) == 0)
            return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)field->choices);
    return fail(error, " is not one of %s", choices);
}

static bool read_list(struct field_reader *reader, const struct value *json,
                      const struct field *field, void *value, GError **error)
{
    if (json && json->kind != VALUE_LIST)
        return fail(error, " is not a list");
    any_list list = {.count = value_length(json)};
    list.rows = scratch_take(reader->scratch, list.count, field->row_bytes);
    if (!list.rows)
        return fail(error, " does not fit in memory");
    memcpy(value, &list, sizeof list);
    const struct value *item = json ? json + 1 : NULL;
    for (size_t i = 0; i < list.count; i++, item = value_after(item)) {
        void *row = list.rows + i * field->row_bytes;
        if (field->members ? !read_fields(reader, item, field->members, row, error)
                           : !read_text(reader, item, row, error))
            return fail_within(error, "[%zu]", i);
    }
    return true;
}

bool read_field(struct field_reader *reader, const struct value *json, const struct field *field,
                void *value, GError **error)
{
    if (!json && field->required)
        return fail(error, " is missing");
    if (value_is(json, VALUE_REPEATED))
        return fail(error, " is there more than once");
    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_NUMBER:
        return read_number(reader, json, field, value, error);
    case FIELD_FLAG:
        *(bool *)value = json && json->kind == VALUE_FLAG && json->integer;
        return !json || json->kind == VALUE_FLAG || fail(error, " is neither true nor false");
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

static bool read_member(struct field_reader *reader, const struct value *object,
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
    return read_field(reader, value_member(object, field->key), field, (char *)row + field->offset,
                      error) ||
           fail_within(error, ".%s", field->key);
}

bool read_fields(struct field_reader *reader, const struct value *object,
                 const struct field *fields, void *row, GError **error)
{
    if (object && object->kind != VALUE_OBJECT)
        return fail(error, " is not an object");
    for (const struct field *field = fields; field->key; field++)
        if (!read_member(reader, object, field, row, error))
            return false;
    return true;
}
