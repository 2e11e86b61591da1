/* Users' text on a terminal: measured, cut, wrapped or quoted, and always escaped. */
#pragma once

#include "stats/text/writer.h"

enum { SCREEN_COLUMNS = 80 };

/* How many columns write_escaped fills. */
int text_columns(const char *text);

/* Writes text in at most `columns`, ending with "..." if it was cut. Returns the columns used. */
int write_clipped(struct writer *out, const char *text, int columns);

/* Writes `label`, then text wrapped to the screen from column `indent`, then a newline. */
void write_paragraph(struct writer *out, const char *label, int indent, const char *text);

/* Writes text as one word that a shell reads back exactly. */
void write_shell_word(struct writer *out, const char *text);
