/* The arguments and the environment that this image started with, and the settings in them. */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/settings/settings.h"

/* Points at the argument count, which the arguments and the environment follow. libc's `environ`
 * is not set until its constructor has run, and the first allocation may come earlier. */
extern void *__libc_stack_end;

/* Set at boot, and never changed. */
INTERNAL extern struct settings shim_settings;

/* Reads the settings, and starts the sandbox, and the console to complain of bad settings. */
void environment_boot(void);

/* For a process that was running already: a block like that at the start of its stack, which lasts
 * until the record is made. Such a process is neither privileged nor written to. */
void environment_stand_in(const long *start);
bool is_attached(void);

/* Read these only at boot. A privileged image has an empty environment. */
char *const *first_arguments(void);
char *const *first_environment(void);

/* Setuid or the like: its user must not control it or read its heap. */
bool is_privileged(void);
