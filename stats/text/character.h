/* One character of users' text, which may be any bytes. */
#pragma once

#include "stats/basics.h"

struct character {
    uint32_t code_point;
    uint8_t bytes;  /* 0 if the text there is not UTF-8 */
    bool printable; /* it is UTF-8, and does not steer a terminal */
};

struct character character_at(const char *text);

/* How many columns of a terminal a printable character fills. */
int character_columns(struct character character);
