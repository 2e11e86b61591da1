/* The program's own RSS: what is resident, less files' pages and heaptally's memory.
 *
 * The kernel keeps a high-water mark only of the whole. When that has risen since the reading
 * before, the parts to leave out are taken to have been as large as at either reading. So the
 * result errs low, and is exact if those parts held still around the peak.
 */
#pragma once

#include "stats/host/procfs.h"
#include "stats/record/record.h"

/* Under the record's lock, after any change to the record's `tallied` fields. Of a process that has
 * gone, a reading may have only the mark. */
static inline void own_rss_observe(struct stored_own_rss *own, struct rss_reading now)
{
    if (now.max_rss_bytes <= 0 || own->is_dumping)
        return;
    int64_t most_file_bytes =
        larger(now.file_bytes, own->file_bytes + shared_swap(&own->unread_file_bytes, 0));
    int64_t bytes = now.rss_bytes - now.file_bytes - own->tallied_bytes;
    if (now.max_rss_bytes > own->max_rss_bytes)
        bytes = larger(bytes, now.max_rss_bytes - most_file_bytes - own->most_tallied_bytes);
    own->peak_bytes = larger(own->peak_bytes, larger(bytes, 1));
    own->max_rss_bytes = now.max_rss_bytes;
    own->file_bytes = now.file_bytes;
    own->most_tallied_bytes = own->tallied_bytes;
}
