/* Reading JSON objects into structs, as stats/text/schema.h describes them. */
#pragma once

#include "report/errors.h"
#include "stats/host/scratch.h"
#include "stats/text/schema.h"

#include <jansson.h>

/* One for all that is read together. */
struct field_reader {
    struct scratch *scratch; /* takes the text and the lists */
    GHashTable *sums;        /* of each field's amounts so far; it hashes directly */
};

/* Also takes 1.0 and 1e+18, which is how tools such as jq may write integers back. */
bool whole_number(const json_t *json, int64_t *value);

/* Counts an amount towards its field's sum. False once that is past MAX_AMOUNT. */
bool add_to_sum(struct field_reader *reader, const struct field *field, int64_t amount);

/* Fills a zeroed row. A missing key gives zero or "", and an unknown one is ignored. The error
 * begins with the way to the value: ".arenas[2].name is not text". */
bool read_fields(struct field_reader *reader, const json_t *object, const struct field *fields,
                 void *row, GError **error);
