#pragma once

/* Returns what follows the bracket that closes the one at `text`, or the end. Angle brackets do not
 * count inside others, where they may be operators. */
const char *after_brackets(const char *text);
