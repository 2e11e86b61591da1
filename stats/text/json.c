#include "stats/text/json.h"

#include "stats/text/character.h"

/* In a script element only "</" and "<!" are special, so C++ templates stay readable. */
static bool ends_script(const char *text)
{
    return text[0] == '<' && (text[1] == '/' || text[1] == '!');
}

static const char *past_simple_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\' && *text != '<')
        text++;
    return text;
}

static void write_string(struct writer *out, const char *text)
{
    write_text(out, "\"");
    const char *plain = text;
    while (*(text = past_simple_ascii(text))) {
        struct character character = character_at(text);
        bool quoted = *text == '"' || *text == '\\';
        if (character.printable && !quoted && !ends_script(text)) {
            text += character.bytes;
            continue;
        }
        write_bytes(out, plain, (size_t)(text - plain));
        if (quoted)
            write_format(out, "\\%c", *text);
        else if (character.bytes)
            write_format(out, "\\u%04x", character.code_point);
        else
            write_format(out, "\\\\x%02x", (unsigned char)*text);
        plain = text += character.bytes ? character.bytes : 1;
    }
    write_bytes(out, plain, (size_t)(text - plain));
    write_text(out, "\"");
}

static void new_line(const struct json_writer *json)
{
    write_format(json->out, "\n%*s", 2 * json->depth, "");
}

static void begin_item(struct json_writer *json, const char *key)
{
    if (json->has_items)
        write_bytes(json->out, ", ", json->one_line_depth ? 2 : 1);
    if (json->depth > 0 && !json->one_line_depth)
        new_line(json);
    if (key) {
        write_string(json->out, key);
        write_text(json->out, ": ");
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
