#include "report/formats/protobuf.h"

enum wire_type { WIRE_VARINT = 0, WIRE_BYTES = 2 };

void protobuf_varint(GString *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(message, (char)(value | 0x80));
    g_string_append_c(message, (char)value);
}

static void add_tag(GString *message, int field, enum wire_type type)
{
    protobuf_varint(message, (uint64_t)field << 3 | type);
}

void protobuf_number(GString *message, int field, int64_t value)
{
    if (value == 0)
        return;
    add_tag(message, field, WIRE_VARINT);
    protobuf_varint(message, (uint64_t)value);
}

void protobuf_bytes(GString *message, int field, const char *bytes, size_t count)
{
    add_tag(message, field, WIRE_BYTES);
    protobuf_varint(message, count);
    g_string_append_len(message, bytes, (gssize)count);
}

void protobuf_take(GString *message, int field, GString *inner)
{
    protobuf_bytes(message, field, inner->str, inner->len);
    g_string_free(inner, TRUE);
}
