/* The durable form of a profile. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/text/json.h"
#include "stats/text/schema.h"

void profile_write_json(struct writer *out, const struct profile *profile, struct scratch *scratch);

/* Writes the fields of `row` as members of the object that is open. */
void emit_fields(struct json_writer *json, const struct field *fields, const void *row);
