/* As much of the protocol buffers encoding as pprof needs. A message is a GString of bytes. */
#pragma once

#include "stats/basics.h"

#include <glib.h>

/* A number with no field: an item of a packed list. */
void protobuf_varint(GString *message, uint64_t value);

/* Leaves out a zero, which is what a missing field means. */
void protobuf_number(GString *message, int field, int64_t value);

void protobuf_bytes(GString *message, int field, const char *bytes, size_t count);

/* Adds an inner message or a packed list, and frees it. */
void protobuf_take(GString *message, int field, GString *inner);
