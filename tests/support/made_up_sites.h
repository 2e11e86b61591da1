/* Profiles with call sites, written by hand. */
#pragma once

#include "stats/profile/profile.h"

/* One exited process of the program "app", with every stack taken, in the phases main and load. */
struct profile *made_up_profile(void);

enum { MADE_UP_MAIN, MADE_UP_LOAD };

/* Adds one block that was live at the peak and at the end, and returns its row for more figures.
 * The stack goes outwards, with " < " between frames. A frame is `[MODULE!]FUNCTION[@FILE:LINE]`,
 * or `[MODULE!]+OFFSET` if it has no name. The module is /bin/app unless it says otherwise;
 * `?` is generated code.
 * A `*` before the function or the offset says that it only passes a size on. */
struct site_row *made_up_site(struct profile *profile, const char *stack, int64_t bytes);

/* Makes it a profile of the default mode. With no `exact_frames` it is one of release 0.2.0. Rows
 * that are added later are exact. */
struct profile *made_up_sampling(struct profile *profile, int64_t sample_bytes,
                                 int64_t exact_frames);

/* Gives every module that was added so far another build id. */
void made_up_rebuild(struct profile *profile);
