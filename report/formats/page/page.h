/* The HTML file around a page's data. It asks the network for nothing, and its policy forbids it
 * to. The script in report/formats/page/script draws everything, and sets users' text only as text.
 */
#pragma once

#include "report/analysis/site_figures.h"
#include "stats/profile/profile.h"
#include "stats/text/json.h"

#include <glib.h>

/* Writes the file up to its data, which is an object that this opens. `kind` picks the script's
 * view, and `metric` is the one that it shows first. */
struct json_writer page_begin(struct writer *out, const char *kind, enum metric metric);

/* Closes the object and the file. */
void page_end(struct json_writer *json);

/* The heap of all the processes together, as a timeline; empty if they have none. */
void emit_combined_timeline(struct json_writer *json, const char *key,
                            const struct profile *profile);
