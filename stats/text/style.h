/* Colour and emphasis, where a terminal can show them. */
#pragma once

#include "stats/text/writer.h"

/* How text should look on `fd`, given an environment such as `environ`. */
struct text_style text_style_for(int fd, char *const *environment);

enum ink { INK_PLAIN, INK_STRONG, INK_FAINT, INK_GRAPH, INK_WARNING };

/* Changes the look of what follows, if the style has colour. */
void write_ink(struct writer *out, enum ink ink);

/* Writes users' text in an ink, and goes back to plain. */
void write_inked(struct writer *out, enum ink ink, const char *text);
