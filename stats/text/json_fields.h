/* Writing structs as JSON, as schema.h describes them. */
#pragma once

#include "stats/text/json.h"
#include "stats/text/schema.h"

/* Writes the fields of `row` as members of the object that is open. */
void emit_fields(struct json_writer *json, const struct field *fields, const void *row);
