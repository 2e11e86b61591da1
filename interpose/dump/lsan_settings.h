/* What a program that was written for LeakSanitizer says of its leaks: in LSAN_OPTIONS, and by the
 * hooks that it defines. But for the first, these run in a dump, while no thread is stopped. */
#pragma once

#include "interpose/loader/objects.h"
#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/settings/lsan_options.h"

void lsan_settings_boot(const struct objects *objects);

/* Reads the executable's symbol table once, since nothing has made it export its hooks. */
void lsan_find_hooks(void);

struct lsan_settings {
    struct lsan_options options;
    bool is_malformed;
    const char *default_suppressions; /* or NULL */
};

/* Calls the hooks. */
void lsan_settings_read(struct lsan_settings *settings);

/* After a scan: adds the program's suppressions, and warnings of what could not be read. */
void lsan_add_suppressions(const struct lsan_settings *settings, struct process *process,
                           struct scratch *scratch);

/* The same for those that the command was given. It applies them itself to what is saved. */
void lsan_add_commands_suppressions(struct process *process, struct scratch *scratch);
