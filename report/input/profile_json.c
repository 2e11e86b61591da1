#include "report/input/profile_json.h"

#include "report/input/sites_json.h"
#include "report/input/text_file.h"
#include "stats/strings.h"
#include "stats/text/units.h"

#include <errno.h>
#include <sys/stat.h>

struct source {
    FILE *file;
    int64_t bytes;
    bool says_profile; /* in its first bytes, which tells a damaged profile from another file */
};

static size_t read_more(void *buffer, size_t capacity, void *context)
{
    struct source *source = context;
    size_t count = source->bytes > MAX_PROFILE_BYTES ? 0 : fread(buffer, 1, capacity, source->file);
    if (source->bytes == 0) {
        size_t mark = strlen(BYTE_ORDER_MARK);
        if (count >= mark && memcmp(buffer, BYTE_ORDER_MARK, mark) == 0)
            memset(buffer, ' ', mark);
        source->says_profile = memmem(buffer, count, PROFILE_FORMAT, strlen(PROFILE_FORMAT));
    }
    source->bytes += (int64_t)count;
    return count;
}

static bool refuse_text(const struct source *source, const json_error_t *problem, GError **error)
{
    if (ferror(source->file))
        return fail(error, "cannot be read: %s", g_strerror(errno));
    if (source->bytes > MAX_PROFILE_BYTES)
        return fail(error, "is larger than %s, the limit for a profile",
                    as_bytes(MAX_PROFILE_BYTES).text);
    if (source->bytes == 0)
        return fail(error, "is empty");
    if (!source->says_profile)
        return fail(error, "is not a heaptally profile: it is not JSON in UTF-8 (line %d)",
                    problem->line);
    if (feof(source->file) && problem->position >= source->bytes)
        return fail(error, "is cut short at line %d", problem->line);
    return fail(error, "is damaged at line %d: %s", problem->line, problem->text);
}

static bool check_heading(const json_t *document, GError **error)
{
    if (g_strcmp0(json_string_value(json_object_get(document, "format")), PROFILE_FORMAT) != 0)
        return fail(error,
                    "is not a heaptally profile: its \"format\" is not \"" PROFILE_FORMAT "\"");
    int64_t version;
    if (!whole_number(json_object_get(document, "version"), &version) || version < 1)
        return fail(error, "is damaged: its \"version\" is not a whole number from 1");
    if (version > PROFILE_VERSION)
        return fail(error,
                    "has version %ld, and needs a newer heaptally: this one reads version %d",
                    version, PROFILE_VERSION);
    if (json_array_size(json_object_get(document, "processes")) == 0)
        return fail(error, "is damaged: it has no processes");
    return true;
}

static bool read_process(struct field_reader *reader, json_t *object, struct process *process,
                         GError **error)
{
    if (!read_fields(reader, object, process_fields, process, error))
        return false;
    if (!*process->program && process->command.count > 0)
        process->program = base_name(process->command.rows[0]);
    return sites_read_json(reader, object, process, error);
}

static bool read_processes(struct field_reader *reader, const json_t *list, GArray *processes,
                           GError **error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct process process = {0};
        if (!read_process(reader, json_array_get(list, i), &process, error))
            return fail_within(error, "is damaged: processes[%zu]", i);
        g_array_append_val(processes, process);
    }
    return !reader->scratch->exhausted || fail(error, "does not fit in memory");
}

bool profile_read_json(struct field_reader *reader, FILE *file, GArray *processes, GError **error)
{
    struct source source = {.file = file};
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && status.st_size > MAX_PROFILE_BYTES)
        source.bytes = status.st_size;
    json_error_t problem;
    json_auto_t *document =
        json_load_callback(read_more, &source, JSON_REJECT_DUPLICATES, &problem);
    if (!document)
        return refuse_text(&source, &problem, error);
    return check_heading(document, error) &&
           read_processes(reader, json_object_get(document, "processes"), processes, error);
}
