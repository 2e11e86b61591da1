#pragma once

#include "interpose/loader/objects.h"

/* In a program that is built with a sanitizer, LeakSanitizer's interface stays that one's. */
void lsan_boot(const struct objects *objects);
