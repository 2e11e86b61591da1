#include "report/input/profile_json.h"

#include "report/input/sites_json.h"
#include "report/input/text_file.h"
#include "stats/strings.h"
#include "stats/text/units.h"

#include <errno.h>
#include <sys/stat.h>

enum { FIRST_READ_BYTES = 4 * KIB, HEADING_BYTES = KIB };

static bool may_be_object(const char *text, size_t bytes)
{
    size_t at = 0;
    while (at < bytes && text[at] && strchr(" \t\r\n" BYTE_ORDER_MARK, text[at]))
        at++;
    return at == bytes || text[at] == '{';
}

/* Of a file that begins as no profile does, the start is enough. */
static bool read_whole(struct profile_text *text, FILE *file, size_t *read_bytes, GError **error)
{
    struct stat status;
    size_t expected = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    size_t bytes = 0;
    for (size_t wanted = FIRST_READ_BYTES;
         MAX(bytes, expected) <= MAX_PROFILE_BYTES && !feof(file) && !ferror(file) &&
         may_be_object(text->bytes, bytes);
         wanted = MIN(expected >= bytes ? expected : 2 * bytes, MAX_PROFILE_BYTES) + 1) {
        char *room = wanted > text->capacity ? g_try_realloc(text->bytes, wanted) : text->bytes;
        if (!room)
            return fail(error, "does not fit in memory");
        text->bytes = room;
        text->capacity = MAX(text->capacity, wanted);
        bytes += fread(room + bytes, 1, wanted - bytes, file);
    }
    if (ferror(file))
        return fail(error, "cannot be read: %s", g_strerror(errno));
    if (MAX(bytes, expected) > MAX_PROFILE_BYTES)
        return fail(error, "is larger than %s, the limit for a profile",
                    as_bytes(MAX_PROFILE_BYTES).text);
    *read_bytes = bytes;
    return bytes > 0 || fail(error, "is empty");
}

static bool parse(struct profile_text *text, size_t bytes, GError **error)
{
    /* They are most of a file, and repeat the call tree for the sake of scripts. */
    static const char *const listings[] = {"sites", "mapped_sites", NULL};
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (bytes >= mark && memcmp(text->bytes, BYTE_ORDER_MARK, mark) == 0)
        memset(text->bytes, ' ', mark);
    bool says_profile =
        memmem(text->bytes, MIN(bytes, HEADING_BYTES), PROFILE_FORMAT, strlen(PROFILE_FORMAT));
    struct syntax_fault fault;
    if (document_parse(&text->document, text->bytes, bytes, listings, &fault))
        return true;
    if (!says_profile)
        return fail(error, "is not a heaptally profile: it is not JSON in UTF-8 (line %zu)",
                    fault.line);
    if (fault.is_at_end)
        return fail(error, "is cut short at line %zu", fault.line);
    return fail(error, "is damaged at line %zu: %s", fault.line, fault.cause);
}

static bool check_heading(const struct value *document, GError **error)
{
    if (g_strcmp0(value_text(value_member(document, "format")), PROFILE_FORMAT) != 0)
        return fail(error,
                    "is not a heaptally profile: its \"format\" is not \"" PROFILE_FORMAT "\"");
    const struct value *number = value_member(document, "version");
    int64_t version = value_is(number, VALUE_INTEGER) ? number->integer : 0;
    if (version < 1)
        return fail(error, "is damaged: its \"version\" is not a whole number from 1");
    if (version > PROFILE_VERSION)
        return fail(error,
                    "has version %ld, and needs a newer heaptally: this one reads version %d",
                    version, PROFILE_VERSION);
    if (value_length(value_member(document, "processes")) == 0)
        return fail(error, "is damaged: it has no processes");
    return true;
}

static bool read_process(struct field_reader *reader, const struct value *object,
                         struct process *process, GError **error)
{
    if (!read_fields(reader, object, process_fields, process, error))
        return false;
    if (!*process->program && process->command.count > 0)
        process->program = base_name(process->command.rows[0]);
    return sites_read_json(reader, object, process, error);
}

static bool read_processes(struct field_reader *reader, const struct value *list, GArray *processes,
                           GError **error)
{
    const struct value *item = list + 1;
    for (size_t i = 0; i < list->count; i++, item = value_after(item)) {
        struct process process = {0};
        if (!read_process(reader, item, &process, error))
            return fail_within(error, "is damaged: processes[%zu]", i);
        g_array_append_val(processes, process);
    }
    return !reader->scratch->exhausted || fail(error, "does not fit in memory");
}

void profile_text_clear(struct profile_text *text)
{
    g_free(text->bytes);
    document_clear(&text->document);
    *text = (struct profile_text){0};
}

bool profile_text_parse(struct profile_text *text, FILE *file, GError **error)
{
    size_t bytes = 0;
    return read_whole(text, file, &bytes, error) && parse(text, bytes, error);
}

bool profile_text_read(const struct profile_text *text, struct field_reader *reader,
                       GArray *processes, GError **error)
{
    const struct value *document = text->document.values;
    return check_heading(document, error) &&
           read_processes(reader, value_member(document, "processes"), processes, error);
}
