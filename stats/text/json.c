#include "stats/text/json.h"

#include "stats/text/character.h"

#include <limits.h>

/* In a script element only "</" and "<!" are special, so C++ templates stay readable. */
static bool ends_script(const char *text)
{
    return text[0] == '<' && (text[1] == '/' || text[1] == '!');
}

static bool is_simple_ascii(unsigned char letter)
{
    static const bool is_special[UCHAR_MAX + 1] = {['"'] = true, ['\\'] = true, ['<'] = true};
    return letter >= ' ' && letter <= '~' && !is_special[letter];
}

/* A profile is mostly this, so it goes straight into the buffer, as far as that has room. Returns
 * the text that is left. */
static inline const char *write_simple_ascii(struct writer *out, const char *text)
{
    char *to = out->buffer + out->used;
    size_t room = out->capacity - out->used;
    size_t count = 0;
    for (char letter; count < room && is_simple_ascii((unsigned char)(letter = text[count]));)
        to[count++] = letter;
    out->used += count;
    return text + count;
}

/* Returns the text after it. */
static const char *write_character(struct writer *out, const char *text)
{
    struct character character = character_at(text);
    if (*text == '"' || *text == '\\')
        write_format(out, "\\%c", *text);
    else if (character.printable && !ends_script(text))
        write_bytes(out, text, character.bytes);
    else if (character.bytes)
        write_format(out, "\\u%04x", character.code_point);
    else
        write_format(out, "\\\\x%02x", (unsigned char)*text);
    return text + (character.bytes ? character.bytes : 1);
}

static inline void write_string(struct writer *out, const char *text)
{
    write_text(out, "\"");
    while (unlikely(*(text = write_simple_ascii(out, text))))
        text = write_character(out, text);
    write_text(out, "\"");
}

static void new_line(const struct json_writer *json)
{
    write_text(json->out, "\n");
    for (int i = 0; i < json->depth; i++)
        write_text(json->out, "  ");
}

static void begin_item(struct json_writer *json, const char *key)
{
    if (json->has_items && json->one_line_depth)
        write_text(json->out, ", ");
    else if (json->has_items)
        write_text(json->out, ",");
    if (json->depth > 0 && !json->one_line_depth)
        new_line(json);
    if (key) {
        write_text(json->out, "\"");
        write_text(json->out, key);
        write_text(json->out, "\": ");
    }
    json->has_items = true;
}

void emit_open(struct json_writer *json, const char *key, char bracket, enum json_layout layout)
{
    begin_item(json, key);
    write_bytes(json->out, &bracket, 1);
    json->depth++;
    json->has_items = false;
    if (layout == JSON_ONE_LINE && !json->one_line_depth)
        json->one_line_depth = json->depth;
}

void emit_close(struct json_writer *json, char bracket)
{
    json->depth--;
    if (json->has_items && !json->one_line_depth)
        new_line(json);
    write_bytes(json->out, &bracket, 1);
    if (json->depth < json->one_line_depth)
        json->one_line_depth = 0;
    json->has_items = true;
    if (json->depth == 0)
        write_text(json->out, "\n");
}

void emit_integer(struct json_writer *json, const char *key, int64_t value)
{
    begin_item(json, key);
    write_integer(json->out, value);
}

void emit_flag(struct json_writer *json, const char *key, bool value)
{
    begin_item(json, key);
    write_text(json->out, value ? "true" : "false");
}

void emit_text(struct json_writer *json, const char *key, const char *text)
{
    begin_item(json, key);
    write_string(json->out, text ? text : "");
}

void emit_copy(struct json_writer *json, const char *items, size_t bytes)
{
    begin_item(json, NULL);
    write_bytes(json->out, items, bytes);
}
