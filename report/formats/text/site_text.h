/* The call sites of a text report. */
#pragma once

#include "report/analysis/ranking.h"
#include "stats/text/style.h"

/* One ranking over all the profile's processes. */
void sites_write_text(struct writer *out, const struct profile *profile,
                      const struct site_options *options);

/* That one, and those of mapped and of lost memory if there is any. */
void all_sites_write(struct writer *out, const struct profile *profile,
                     const struct site_options *options);

/* A blank line, then "Functions ORDER live bytes" or the like. */
void write_sites_heading(struct writer *out, const struct site_options *options, const char *order,
                         enum metric metric);

/* The line that explains the marks on estimates. */
void write_estimate_note(struct writer *out);

/* Its name in `ink`, and its place. */
void write_frame(struct writer *out, const struct frame *frame, enum ink ink);

/* Ends the current line with the group's name and place, whole, so that they can be searched. */
void write_site_name(struct writer *out, const GArray *trace, enum site_grouping grouping);

/* A line for each caller of a trace. One that has only a part of `whole` says how large a part.
 * Unless the whole is marked as an estimate, the parts are, from the first caller that is not
 * certain. Returns whether any was. */
bool write_site_callers(struct writer *out, const GArray *trace, int64_t whole,
                        bool whole_is_marked, int indent);

/* The ranking by lost bytes, if there are any. */
void lost_sites_write(struct writer *out, const struct profile *profile,
                      struct site_options options);
