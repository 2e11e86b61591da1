/* The one-screen summary of a process. */
#pragma once

#include "report/output/writer.h"
#include "stats/profile.h"
#include "stats/scratch.h"

struct text_style {
    bool colour;
    bool unicode;
};

/* How text should look on `fd`, given an environment such as `environ`. */
struct text_style text_style_for(int fd, char *const *environment);

/* `saved_at` is the profile or folder to name in the next command to try, or NULL. */
void summary_write(struct writer *out, const struct process *process, struct text_style style,
                   const char *saved_at, struct scratch *scratch);
