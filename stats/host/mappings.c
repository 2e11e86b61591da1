#include "stats/host/mappings.h"

#include "stats/host/digits.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/strings.h"

#include <string.h>

enum { TEXT_BYTES = 4 * PAGE_BYTES, FIRST_CAPACITY = 256 };

struct listing {
    mapping_list *mappings;
    size_t capacity;
    struct scratch *scratch;
    const char *name; /* the latest */
};

static bool is_hex_digit(char letter)
{
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'f');
}

/* Also steps over the character after it. */
static uintptr_t read_hex(const char **text)
{
    uintptr_t number = 0;
    for (; is_hex_digit(**text); ++*text)
        number = 16 * number + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    ++*text;
    return number;
}

static enum mapping_kind kind_named(const char *name)
{
    static const struct {
        const char *start;
        enum mapping_kind kind;
    } names[] = {
        {"[heap]", MAPPING_BREAK},      {"[stack]", MAPPING_FIRST_STACK},
        {"[anon", MAPPING_ANONYMOUS},   {"/dev/zero", MAPPING_ANONYMOUS},
        {"/dev/shm/", MAPPING_FILE},    {"/dev/", MAPPING_DEVICE},
        {"[stack:", MAPPING_ANONYMOUS}, /* a thread's, before Linux 4.5 */
        {"/sys/", MAPPING_DEVICE},      {"/", MAPPING_FILE},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(name, names[i].start))
            return names[i].kind;
    return *name ? MAPPING_DEVICE : MAPPING_ANONYMOUS;
}

static const char *next_field(const char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* "START-END rwxp OFFSET DEVICE INODE   NAME" */
static struct mapping parse_mapping(struct listing *listing, const char *line)
{
    struct mapping mapping = {.start = read_hex(&line)};
    mapping.end = read_hex(&line);
    mapping.readable = line[0] == 'r';
    mapping.writable = line[1] == 'w';
    mapping.executable = line[2] == 'x';
    mapping.shared = line[3] == 's';
    line = next_field(line);
    mapping.offset = read_hex(&(const char *){line});
    line = next_field(next_field(next_field(line)));
    mapping.kind = kind_named(line);
    /* A file has several mappings in a row. */
    if (*line && strcmp(line, listing->name) != 0)
        listing->name = scratch_text(listing->scratch, line, SIZE_MAX);
    mapping.name = *line ? listing->name : "";
    return mapping;
}

static bool add_mapping(struct listing *listing, struct mapping mapping)
{
    mapping_list *mappings = listing->mappings;
    /* One that grew between two reads is listed again. */
    while (mappings->count > 0 && mappings->rows[mappings->count - 1].end > mapping.start)
        mappings->count--;
    if (mappings->count == listing->capacity) {
        listing->capacity = listing->capacity ? 4 * listing->capacity : FIRST_CAPACITY;
        struct mapping *rows = scratch_take(listing->scratch, listing->capacity, sizeof *rows);
        if (!rows)
            return false;
        if (mappings->count > 0)
            memcpy(rows, mappings->rows, mappings->count * sizeof *rows);
        mappings->rows = rows;
    }
    mappings->rows[mappings->count++] = mapping;
    return true;
}

static void read_kib(const char *line, const char *label, int64_t *bytes)
{
    if (starts_with(line, label)) {
        line += strlen(label);
        *bytes = digits_read(&line) * KIB;
    }
}

static bool take_line(struct listing *listing, const char *line)
{
    if (is_hex_digit(*line))
        return add_mapping(listing, parse_mapping(listing, line));
    if (listing->mappings->count == 0)
        return false;
    struct mapping *mapping = &listing->mappings->rows[listing->mappings->count - 1];
    read_kib(line, "Rss:", &mapping->rss_bytes);
    read_kib(line, "Swap:", &mapping->swapped_bytes);
    return true;
}

static bool take_lines(struct listing *listing, int fd, char *text)
{
    size_t held = 0;
    long count;
    while ((count = SYS(read, fd, text + held, TEXT_BYTES - held)) > 0) {
        char *line = text;
        char *end = text + held + count;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (!take_line(listing, line))
                return false;
        }
        /* Only the start of a line matters, and a path can be longer than the buffer. */
        held = (size_t)smaller(end - line, PAGE_BYTES);
        memmove(text, line, held);
    }
    return count == 0;
}

static bool read_file(pid_t pid, const char *name, mapping_list *mappings, struct scratch *scratch)
{
    *mappings = (mapping_list){0};
    char *text = scratch_take(scratch, TEXT_BYTES, 1);
    AUTO_CLOSED int fd = text ? procfs_open(pid, name) : -1;
    if (fd < 0)
        return false;
    bool whole = take_lines(&(struct listing){mappings, 0, scratch, ""}, fd, text);
    /* The page of old system calls is the kernel's, and so high that sums would wrap around. */
    if (mappings->count > 0 && mappings->rows[mappings->count - 1].start > INTPTR_MAX)
        mappings->count--;
    return whole && mappings->count > 0;
}

bool mappings_read(pid_t pid, mapping_list *mappings, struct scratch *scratch)
{
    return read_file(pid, "smaps", mappings, scratch);
}

bool mappings_list(pid_t pid, mapping_list *mappings, struct scratch *scratch)
{
    return read_file(pid, "maps", mappings, scratch);
}
