#include "interpose/dump/lsan_settings.h"

#include "interpose/dump/symbol_file.h"
#include "interpose/platform/environment.h"
#include "interpose/scan/leaks.h"
#include "stats/blame/suppress.h"
#include "stats/blame/suppression.h"
#include "stats/host/clock.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <sys/stat.h>

#define HOOK_PREFIX "__lsan_"
#define EXECUTABLE "/proc/self/exe"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MOST_CANDIDATES = 64, WARNING_BYTES = 512 };

enum hook { DEFAULT_OPTIONS, DEFAULT_SUPPRESSIONS, IS_TURNED_OFF, HOOKS };

static const char *const hook_names[HOOKS] = {
    HOOK_PREFIX "default_options",
    HOOK_PREFIX "default_suppressions",
    HOOK_PREFIX "is_turned_off",
};

static uintptr_t hooks[HOOKS];

/* A server may write its title over the environment. */
static struct {
    const char *options;
    const char *commands_files;
    const char *folder;
    uintptr_t executable_bias;
    struct scratch memory;
} at_boot;

static const char *copy_variable(const char *name)
{
    const char *value = environment_value(first_environment(), name);
    return scratch_text(&at_boot.memory, value ? value : "", MIB);
}

void lsan_settings_boot(const struct objects *objects)
{
    at_boot.options = copy_variable(LSAN_VARIABLE);
    at_boot.commands_files = copy_variable(SUPPRESSIONS_VARIABLE);
    char *folder = scratch_take(&at_boot.memory, PATH_MAX, 1);
    at_boot.folder = folder && SYS(getcwd, folder, PATH_MAX) > 0 ? folder : ".";
    at_boot.executable_bias = objects->all.rows->bias;
    for (enum hook hook = 0; hook < HOOKS; hook++)
        hooks[hook] = (uintptr_t)object_function(objects_definer(objects, NULL, hook_names[hook]),
                                                 hook_names[hook]);
}

/* The places among the symbols' names where the prefix stands. Most programs have none. */
struct candidates {
    struct symbol_file file;
    size_t count;
    uint64_t offsets[MOST_CANDIDATES];
};

static void find_candidates(struct candidates *found)
{
    const Elf64_Shdr *names = &found->file.names;
    const size_t length = strlen(HOOK_PREFIX);
    char text[32 * KIB];
    for (uint64_t at = 0; at < names->sh_size; at += sizeof text - (length - 1)) {
        long bytes = SYS(pread64, found->file.fd, text, lower(sizeof text, names->sh_size - at),
                         names->sh_offset + at);
        if (bytes <= 0)
            return;
        for (const char *hit = text;
             found->count < MOST_CANDIDATES &&
             (hit = memmem(hit, (size_t)(text + bytes - hit), HOOK_PREFIX, length));
             hit++)
            found->offsets[found->count++] = at + (uint64_t)(hit - text);
    }
}

static void take_if_hook(void *context, const Elf64_Sym *symbol)
{
    const struct candidates *candidates = context;
    for (size_t i = 0; i < candidates->count; i++) {
        if (candidates->offsets[i] != symbol->st_name)
            continue;
        char name[NAME_BYTES];
        symbol_file_name(&candidates->file, symbol->st_name, name, sizeof name);
        for (enum hook hook = 0; hook < HOOKS; hook++)
            if (strcmp(name, hook_names[hook]) == 0)
                hooks[hook] = at_boot.executable_bias + symbol->st_value;
    }
}

void lsan_find_hooks(void)
{
    static bool has_looked;
    struct stat status;
    if (has_looked || SYS(newfstatat, AT_FDCWD, EXECUTABLE, &status, 0) != 0)
        return;
    struct candidates candidates = {.file = symbol_file_open(&(struct module_row){
                                        .path = EXECUTABLE,
                                        .build_id = "",
                                        .file_bytes = status.st_size,
                                        .modified_unix_ns = timespec_ns(status.st_mtim)})};
    if (candidates.file.fd < 0)
        return;
    has_looked = true;
    find_candidates(&candidates);
    if (candidates.count > 0)
        symbol_file_visit_functions(&candidates.file, take_if_hook, &candidates);
    SYS(close, candidates.file.fd);
}

static const char *text_from(enum hook hook)
{
    return hooks[hook] ? ((const char *(*)(void))hooks[hook])() : NULL;
}

void lsan_settings_read(struct lsan_settings *settings)
{
    lsan_options_reset(&settings->options);
    settings->is_malformed = !lsan_options_parse(&settings->options, text_from(DEFAULT_OPTIONS));
    settings->is_malformed |= !lsan_options_parse(&settings->options, at_boot.options);
    if (hooks[IS_TURNED_OFF] && ((int (*)(void))hooks[IS_TURNED_OFF])())
        settings->options.detect_leaks = false;
    settings->default_suppressions = text_from(DEFAULT_SUPPRESSIONS);
}

static void warn_of(const char *source, const char *fault, struct process *process,
                    struct scratch *scratch)
{
    char *sentence = scratch_take(scratch, WARNING_BYTES, 1);
    if (!sentence)
        return;
    struct writer out = writer_to_text(sentence, WARNING_BYTES);
    write_format(&out, "%s %s", source, fault);
    leaks_warn(process, sentence, scratch);
}

/* Cuts the text into lines. */
static void add_lines(char *text, const char *source, struct process *process,
                      struct scratch *scratch)
{
    LIST(const char *) patterns;
    bool has_bad_line = false;
    if (!LIST_RESERVE(patterns, scratch, strlen(text) / strlen(SUPPRESSION_PREFIX)))
        return;
    text += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (char *line = text, *end; *line; line = end) {
        const char *pattern;
        end = line + strcspn(line, "\r\n");
        if (*end)
            *end++ = '\0';
        if (!*suppression_parse(line, &pattern))
            continue;
        if (pattern && *pattern)
            patterns.rows[patterns.count++] = pattern;
        else
            has_bad_line = true;
    }
    suppressions_add(&process->leaks, patterns.rows, patterns.count, scratch);
    if (has_bad_line)
        warn_of(source, "has a line that is not " SUPPRESSION_PREFIX "PATTERN", process, scratch);
}

/* Only a regular file: a pipe's contents may be meant for the program. */
static char *read_file(const char *folder, const char *name, struct scratch *scratch)
{
    char path[PATH_MAX];
    struct writer out = writer_to_text(path, sizeof path);
    struct stat status;
    write_format(&out, "%s/%s", name[0] == '/' ? "" : folder, name);
    if (SYS(newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_SUPPRESSION_FILE_BYTES)
        return NULL;
    AUTO_CLOSED int fd = sys_open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0);
    char *text = fd >= 0 ? scratch_take(scratch, (size_t)status.st_size + 1, 1) : NULL;
    return text && SYS(pread64, fd, text, status.st_size, 0) >= 0 ? text : NULL;
}

/* LeakSanitizer looks beside the executable too. */
static char *find_and_read(const char *name, struct scratch *scratch)
{
    char beside[PATH_MAX] = "";
    SYS(readlinkat, AT_FDCWD, EXECUTABLE, beside, sizeof beside - 1);
    beside[base_name(beside) - beside] = '\0';
    const char *const folders[] = {at_boot.folder, ".", beside};
    char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(folders) && !text; i++)
        text = read_file(folders[i], name, scratch);
    return text;
}

void lsan_add_suppressions(const struct lsan_settings *settings, struct process *process,
                           struct scratch *scratch)
{
    const char *path = settings->options.suppressions;
    const char *defaults = settings->default_suppressions;
    if (settings->is_malformed)
        warn_of(LSAN_VARIABLE, "or " HOOK_PREFIX "default_options has a malformed option", process,
                scratch);
    if (process->leaks.lost_blocks == 0)
        return;
    char *text = *path ? find_and_read(path, scratch) : NULL;
    if (text)
        add_lines(text, path, process, scratch);
    else if (*path)
        warn_of(path, "cannot be read, though LeakSanitizer's options name it for suppressions",
                process, scratch);
    if (defaults && (text = scratch_take(scratch, strlen(defaults) + 1, 1)))
        add_lines(memcpy(text, defaults, strlen(defaults) + 1), hook_names[DEFAULT_SUPPRESSIONS],
                  process, scratch);
}

void lsan_add_commands_suppressions(struct process *process, struct scratch *scratch)
{
    for (const char *rest = at_boot.commands_files; *rest; rest += strspn(rest, "\n")) {
        const char *path = scratch_text(scratch, rest, strcspn(rest, "\n"));
        char *text = read_file(at_boot.folder, path, scratch);
        if (text)
            add_lines(text, path, process, scratch);
        rest += strcspn(rest, "\n");
    }
}
