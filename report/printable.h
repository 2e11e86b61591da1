/* Users' text as a string that is one line of valid UTF-8. The caller frees each result. */
#pragma once

#include "stats/text/phrases.h"

/* Controls and bytes that are not UTF-8 become \xNN. NULL reads as "". */
char *printable(const char *text);

/* So do the `reserved` characters, for a format that has no escapes of its own. */
char *printable_without(const char *text, const char *reserved);

/* What a function of stats/text/phrases.h writes of a process. */
char *phrase_of(void (*write)(struct writer *, const struct process *),
                const struct process *process);
