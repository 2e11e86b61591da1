#include "stats/blame/frame.h"

#include "stats/strings.h"

#include <limits.h>

bool frame_in_libc(const struct frame *frame)
{
    return starts_with(frame->module, "libc.so") || starts_with(frame->module, "ld-linux");
}

void frame_write_place(struct writer *out, const struct frame *frame)
{
    write_text(out, *frame->file                       ? base_name(frame->file)
                    : *frame->function && frame->build ? frame->module
                                                       : "");
    if (*frame->file && frame->line > 0)
        write_format(out, ":%ld", frame->line);
    if (has_text(frame->folded_with))
        write_format(out, " (identical to %s)", frame->folded_with);
}

const char *frame_place_in(const struct frame *frame, struct scratch *scratch)
{
    char text[PATH_MAX];
    struct writer out = writer_to_text(text, sizeof text);
    frame_write_place(&out, frame);
    return scratch_text(scratch, text, sizeof text);
}

uint64_t key_with_number(uint64_t key, uint64_t number)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    key = (key + 1) * golden_ratio;
    key = (key ^ key >> 29 ^ number) * golden_ratio;
    return key ^ key >> 32;
}

uint64_t key_with_text(uint64_t key, const char *text)
{
    do
        key = key_with_number(key, (unsigned char)*text);
    while (*text++);
    return key;
}

uint64_t frame_line_key(const struct frame *frame)
{
    return key_with_number(frame->key, (uint64_t)frame->line);
}

uint64_t module_build(const struct module_row *module)
{
    if (*module->build_id)
        return key_with_text(0, module->build_id);
    uint64_t key = key_with_text((uint64_t)module->file_bytes, base_name(module->path));
    return key_with_number(key, (uint64_t)module->modified_unix_ns);
}
