/* What kinds of memory made up the peak of a program's own RSS.
 *
 * The kernel tells only how high the peak was. So each kind gets the most that it was seen to hold,
 * as far as the peak has room, and the figures explain a change without being exact.
 */
#pragma once

#include "stats/profile/profile.h"

/* Those that are best known come first. */
enum rss_kind {
    RSS_STACKS,
    RSS_STATIC,
    RSS_RUNTIME,
    RSS_SHARED,
    RSS_UNSEEN,
    RSS_MAPPED,
    RSS_HEAP,
    RSS_ALLOCATOR,
    RSS_UNNAMED,
    RSS_KINDS
};

extern const struct rss_kind_words {
    const char *key;
    const char *phrase;
} rss_kind_words[RSS_KINDS];

/* They add up to the peak. */
void rss_kinds_of(const struct process *process, int64_t bytes[RSS_KINDS]);

/* Raises the highs in `own` to those of a process that was split while it ran. */
void own_rss_take_in(struct own_rss *own, const struct process *process);
