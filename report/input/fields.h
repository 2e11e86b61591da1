/* Reading JSON objects into structs, as stats/text/schema.h describes them. */
#pragma once

#include "report/input/document.h"
#include "stats/host/scratch.h"
#include "stats/text/schema.h"

/* One for all that is read together. It begins with only `scratch` set. */
struct field_reader {
    struct scratch *scratch; /* takes the text and the lists */
    GHashTable *sums;        /* of each field's amounts so far */
};

void field_reader_clear(struct field_reader *reader);

/* Counts an amount towards its field's sum. False once that is past MAX_AMOUNT. */
bool add_to_sum(struct field_reader *reader, const struct field *field, int64_t amount);

/* Fills a zeroed row. A missing key gives zero or "", and an unknown one is ignored. The error
 * begins with the way to the value: ".arenas[2].name is not text". */
bool read_fields(struct field_reader *reader, const struct value *object,
                 const struct field *fields, void *row, GError **error);

/* The same for one field's `value`. `json` is NULL for a missing key. */
bool read_field(struct field_reader *reader, const struct value *json, const struct field *field,
                void *value, GError **error);
