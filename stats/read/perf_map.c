#include "stats/read/perf_map.h"

#include "stats/host/digits.h"
#include "stats/host/perf_map_file.h"
#include "stats/host/sys.h"
#include "stats/read/generated_name.h"
#include "stats/sort.h"

#include <string.h>

enum {
    BUFFER_BYTES = 64 * KIB,
    LONGEST_NAME = KIB,
    MOST_MATCHES = 1 << 26, /* of a line and an address */
};

/* Files are dated by a coarse clock. */
#define DATE_ERROR_NS (2 * SECOND_NS)

struct entry {
    uint64_t start;
    uint64_t bytes;
    int64_t name_at; /* in the file; 0: there is no entry */
};

/* Runtimes use addresses again. What a call ran in is the last entry that had been written when it
 * was first seen, or failing that the last of all. */
struct call {
    uintptr_t address;
    struct location_row *location;
    struct entry entry;
    int64_t twin_name_at; /* of later code in just that place, whose calls look the same */
};

struct reading {
    int fd;
    LIST(struct call) calls; /* by address */
    int64_t matches;
};

static bool is_unnamed_generated(const struct location_row *location)
{
    return location->module == NO_MODULE && location->offset > 0 && location->lines.count == 0;
}

bool has_unnamed_generated_code(const struct call_sites *sites)
{
    FOR_EACH (location, sites->locations)
        if (is_unnamed_generated(location))
            return true;
    return false;
}

/* Reads a number and the blanks that must follow it. */
static bool read_number(const char **text, uint64_t *number)
{
    static const char digits[] = "0123456789abcdefABCDEF";
    const char *at = *text + ((*text)[0] == '0' && (*text)[1] == 'x' ? 2 : 0);
    size_t count = strspn(at, digits);
    size_t blanks = strspn(at + count, " \t");
    *text = at + count + blanks;
    *number = 0;
    for (size_t i = 0; i < count; i++)
        *number = *number << 4 | (uint64_t)(at[i] <= '9' ? at[i] - '0' : (at[i] | ' ') - 'a' + 10);
    return count > 0 && count <= 2 * sizeof *number && blanks > 0;
}

static void offer(struct call *call, const struct entry *entry)
{
    int64_t seen_at = call->location->map_bytes;
    bool is_settled = call->entry.name_at && call->entry.name_at < seen_at;
    if (!is_settled || entry->name_at < seen_at)
        call->entry = *entry;
    else if (entry->start == call->entry.start && entry->bytes == call->entry.bytes)
        call->twin_name_at = entry->name_at;
}

static void take_line(struct reading *reading, const char *line, int64_t line_at)
{
    struct entry entry;
    const char *name = line;
    if (!read_number(&name, &entry.start) || !read_number(&name, &entry.bytes) || *name == '\0' ||
        *name == '\r' || entry.start + entry.bytes < entry.start)
        return;
    entry.name_at = line_at + (name - line);
    for (size_t i = FIRST_AT_OR_ABOVE(reading->calls, entry.start);
         i < reading->calls.count && reading->calls.rows[i].address - entry.start < entry.bytes;
         i++, reading->matches++)
        offer(&reading->calls.rows[i], &entry);
}

/* A last line without its end counts too. Of one that is longer than the buffer, the start does. */
static bool take_lines(struct reading *reading, char *buffer)
{
    bool is_in_long_line = false;
    for (int64_t at = 0; at < MOST_PERF_MAP_BYTES;) {
        long got = SYS(pread64, reading->fd, buffer, BUFFER_BYTES, at);
        if (got <= 0)
            return got == 0;
        char *line = buffer;
        while (line < buffer + got) {
            char *end = memchr(line, '\n', (size_t)(buffer + got - line));
            if (!end && line > buffer)
                break;
            *(end ? end : buffer + got) = '\0';
            if (!is_in_long_line)
                take_line(reading, line, at + (line - buffer));
            if (reading->matches > MOST_MATCHES)
                return false;
            is_in_long_line = !end;
            line = end ? end + 1 : buffer + got;
        }
        at += line - buffer;
    }
    return false;
}

static struct source_line line_at(int fd, int64_t name_at, struct scratch *scratch)
{
    char name[LONGEST_NAME + 1];
    name[larger(SYS(pread64, fd, name, LONGEST_NAME, name_at), 0)] = '\0';
    name[strcspn(name, "\n")] = '\0';
    return generated_name_parse(name, scratch);
}

static struct source_line line_of(int fd, const struct call *call, struct scratch *scratch)
{
    struct source_line line = line_at(fd, call->entry.name_at, scratch);
    struct source_line twin = call->twin_name_at ? line_at(fd, call->twin_name_at, scratch) : line;
    if (strcmp(twin.function, line.function) == 0)
        return line;
    char both[2 * LONGEST_NAME + sizeof " or "];
    stpcpy(stpcpy(stpcpy(both, line.function), " or "), twin.function);
    return (struct source_line){.function = scratch_text(scratch, both, sizeof both), .file = ""};
}

static void name_calls(const struct reading *reading, struct scratch *scratch)
{
    struct source_line *line = NULL;
    FOR_EACH (call, reading->calls) {
        if (!call->entry.name_at)
            continue;
        if (!line || call->entry.name_at != call[-1].entry.name_at ||
            call->twin_name_at != call[-1].twin_name_at) {
            if (!(line = scratch_take(scratch, 1, sizeof *line)))
                return;
            *line = line_of(reading->fd, call, scratch);
        }
        call->location->lines.rows = line;
        call->location->lines.count = *line->function != '\0';
    }
}

bool perf_map_name(int fd, struct call_sites *sites, struct scratch *scratch)
{
    AUTO_RELEASED struct scratch own = {0};
    struct reading reading = {.fd = fd};
    char *buffer = scratch_take(&own, BUFFER_BYTES + 1, 1);
    if (!buffer || !LIST_RESERVE(reading.calls, &own, sites->locations.count))
        return false;
    /* The call is the instruction before the one that it returns to. */
    FOR_EACH (location, sites->locations)
        if (is_unnamed_generated(location))
            reading.calls.rows[reading.calls.count++] =
                (struct call){.address = (uintptr_t)location->offset - 1, .location = location};
    LIST_SORT(reading.calls, by_address);
    bool is_whole = take_lines(&reading, buffer);
    name_calls(&reading, scratch);
    return is_whole;
}

static void warn(struct process *process, pid_t pid, const char *fault, struct scratch *scratch)
{
    char text[128];
    char *end = digits_write(stpcpy(text, "/tmp/perf-"), (uint64_t)pid);
    stpcpy(stpcpy(stpcpy(end, ".map "), fault), ", so generated code may lack its names.");
    process_add_warning(process, text, scratch);
}

static void use_map(struct process *process, pid_t pid, struct perf_map_search search,
                    struct scratch *scratch)
{
    if (pid <= 0 || !has_unnamed_generated_code(&process->sites))
        return;
    struct perf_map_file file =
        perf_map_open(&(struct perf_map_place){pid, search.visible_pid, search.owner});
    /* Nobody removes maps, so that of an earlier process with this pid may still lie there. */
    int64_t age_ns = larger(file.modified_unix_ns, 0) - larger(process->start_unix_ns, 0);
    bool is_of_its_time =
        (age_ns >= -DATE_ERROR_NS || pid != process->pid) &&
        (!search.is_second_look || age_ns <= within_figures(process->duration_ns) + DATE_ERROR_NS);
    const char *fault = file.refusal;
    if (file.fd >= 0 && is_of_its_time && !perf_map_name(file.fd, &process->sites, scratch))
        fault = "is too large to read whole";
    sys_close_if_open(&file.fd);
    if (fault && !search.is_second_look)
        warn(process, pid, fault, scratch);
}

void process_name_generated_code(struct process *process, struct perf_map_search search,
                                 struct scratch *scratch)
{
    use_map(process, (pid_t)process->pid, search, scratch);
    if (process->forked)
        use_map(process, (pid_t)process->ppid, search, scratch);
}
