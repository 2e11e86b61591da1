/* Profiles that are read in turn, while other threads parse the next few. */
#pragma once

#include "report/input/fields.h"

typedef struct file_queue FileQueue;

/* `paths` ends with NULL, and must outlive the queue. "-" is stdin. The processes' text and lists
 * go in `scratch`. */
FileQueue *file_queue_new(char *const *paths, struct scratch *scratch);
void file_queue_free(FileQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileQueue, file_queue_free)

/* Appends the next file's processes to an array of struct process. Call it at most once for each
 * path. */
bool file_queue_read(FileQueue *queue, GArray *processes, GError **error);
