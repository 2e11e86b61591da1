#include "report/input/file_queue.h"

#include "report/input/profile_json.h"
#include "report/workers.h"

#include <errno.h>
#include <sys/stat.h>

/* A larger file waits for its turn, so that memory holds only one such at a time. */
enum { MOST_AHEAD = 6, LARGEST_AHEAD_BYTES = 64 * MIB };

struct slot {
    const char *path;
    bool is_handed_out;
    GAsyncQueue *done; /* gets the slot when a worker has parsed it */
    struct profile_text text;
    GError *error;
};

struct file_queue {
    char *const *paths;
    size_t count;
    size_t next;
    struct field_reader reader;
    GThreadPool *workers; /* or NULL */
    size_t slot_count;
    struct slot slots[MOST_AHEAD];
};

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool blame_file(const char *path, GError **error)
{
    return fail_within(error, "%s ", is_stdin(path) ? "the input" : path);
}

static bool parse(struct slot *slot)
{
    FILE *file = is_stdin(slot->path) ? stdin : fopen(slot->path, "re");
    if (!file)
        return fail(&slot->error, "cannot read %s: %s", slot->path, g_strerror(errno));
    bool is_parsed = profile_text_parse(&slot->text, file, &slot->error);
    if (file != stdin)
        (void)fclose(file);
    return is_parsed || blame_file(slot->path, &slot->error);
}

static void parse_ahead(void *job, void *unused)
{
    (void)unused;
    struct slot *slot = job;
    parse(slot);
    g_async_queue_push(slot->done, slot);
}

/* Nobody may ever write to a pipe whose turn does not come. */
static void prepare(FileQueue *queue, size_t index)
{
    struct slot *slot = &queue->slots[index % queue->slot_count];
    struct stat file;
    slot->path = queue->paths[index];
    slot->is_handed_out = queue->workers && !is_stdin(slot->path) && stat(slot->path, &file) == 0 &&
                          S_ISREG(file.st_mode) && file.st_size <= LARGEST_AHEAD_BYTES;
    if (slot->is_handed_out)
        g_thread_pool_push(queue->workers, slot, NULL);
}

FileQueue *file_queue_new(char *const *paths, struct scratch *scratch)
{
    FileQueue *queue = g_new(FileQueue, 1);
    *queue = (FileQueue){paths, g_strv_length((char **)paths), .reader.scratch = scratch};
    queue->workers = workers_new(parse_ahead, NULL, queue->count);
    queue->slot_count = queue->workers ? MOST_AHEAD : 1;
    for (size_t i = 0; i < queue->slot_count; i++) {
        queue->slots[i].done = g_async_queue_new();
        if (i < queue->count)
            prepare(queue, i);
    }
    return queue;
}

void file_queue_free(FileQueue *queue)
{
    workers_finish(queue->workers);
    for (struct slot *slot = queue->slots; slot < queue->slots + queue->slot_count; slot++) {
        g_async_queue_unref(slot->done);
        profile_text_clear(&slot->text);
        g_clear_error(&slot->error);
    }
    field_reader_clear(&queue->reader);
    g_free(queue);
}

bool file_queue_read(FileQueue *queue, GArray *processes, GError **error)
{
    struct slot *slot = &queue->slots[queue->next % queue->slot_count];
    if (slot->is_handed_out)
        g_async_queue_pop(slot->done);
    else
        parse(slot);
    bool is_read =
        !slot->error && (profile_text_read(&slot->text, &queue->reader, processes, error) ||
                         blame_file(slot->path, error));
    if (slot->error)
        g_propagate_error(error, g_steal_pointer(&slot->error));
    if (slot->text.capacity > LARGEST_AHEAD_BYTES)
        profile_text_clear(&slot->text);
    if (queue->next + queue->slot_count < queue->count)
        prepare(queue, queue->next + queue->slot_count);
    queue->next++;
    return is_read;
}
