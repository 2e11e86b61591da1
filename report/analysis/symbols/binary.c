#include "report/analysis/symbols/binary.h"

#include "report/analysis/symbols/debug_info.h"
#include "report/analysis/symbols/demangle.h"
#include "report/analysis/symbols/lost_file.h"
#include "report/arrays.h"
#include "stats/blame/function_name.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct binary {
    Dwfl_Callbacks callbacks;
    char *debug_path;
    Dwfl *session;
    Dwfl_Module *module; /* NULL with a fault */
    char *fault;
    GArray *functions; /* code_ranges of symbol names */
    struct debug_info *debug_info;
    GHashTable *answers; /* by address */
    GStringChunk *texts;
};

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    GElf_Addr address;
    int count = dwfl_module_build_id(module, &bytes, &address);
    g_autoptr(GString) found = g_string_new("");
    for (int i = 0; i < count; i++)
        g_string_append_printf(found, "%02x", bytes[i]);
    /* The record keeps only the start of a very long one. */
    return g_str_has_prefix(found->str, wanted);
}

static bool is_the_one_that_ran(Dwfl_Module *module, const struct stat *file,
                                const struct module_row *row)
{
    if (*row->build_id)
        return has_build_id(module, row->build_id);
    return file->st_size == row->file_bytes &&
           file->st_mtim.tv_sec * SECOND_NS + file->st_mtim.tv_nsec == row->modified_unix_ns;
}

/* Sets the binary's module, or returns the fault. Takes `fd`; debug files are sought by `path`. */
static char *load_open(struct binary *binary, int fd, const char *path,
                       const struct module_row *row)
{
    struct stat file;
    fstat(fd, &file);
    dwfl_end(binary->session);
    binary->session = dwfl_begin(&binary->callbacks);
    Dwfl_Module *module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
    dwfl_report_end(binary->session, NULL, NULL);
    if (!module)
        close(fd);
    if (!module || !is_the_one_that_ran(module, &file, row))
        return g_strdup("was rebuilt or replaced after the run");
    binary->module = module;
    return NULL;
}

static char *load(struct binary *binary, const char *path, const struct module_row *row)
{
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return g_strdup("is not a file");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? g_strdup_printf("cannot be read (%s)", g_strerror(errno))
                  : load_open(binary, fd, path, row);
}

/* A process keeps the files that an upgrade has replaced. */
static void load_from_process(struct binary *binary, const char *path, const struct module_row *row,
                              pid_t pid)
{
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        g_free(load_open(binary, fd, path, row));
    if (!binary->module && (fd = lost_library_open(pid, row->build_id)) >= 0)
        g_free(load_open(binary, fd, path, row));
}

/* For a container's files: while it runs, or where the user has unpacked its image. */
static void load_from_other_root(struct binary *binary, const char *path,
                                 const struct module_row *row, pid_t pid)
{
    g_autofree char *own_root = pid ? g_strdup_printf("/proc/%d/root", pid) : g_strdup("");
    g_autofree char *list = g_strjoin(":", own_root, g_getenv("HEAPTALLY_DEBUG_PATH"), NULL);
    g_auto(GStrv) roots = g_strsplit(list, ":", 0);
    for (char **root = roots; *root && !binary->module; root++) {
        g_autofree char *inside = g_strconcat(*root, path, NULL);
        if (**root)
            g_free(load(binary, inside, row));
    }
}

/* A debug file holds the symbols too, so it can stand in for a binary that is gone. */
static void load_debug_file(struct binary *binary, const struct module_row *row)
{
    if (strlen(row->build_id) <= 2)
        return;
    g_auto(GStrv) folders = g_strsplit(binary->debug_path, ":", 0);
    for (char **folder = folders; *folder && !binary->module; folder++) {
        g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder,
                                                row->build_id, row->build_id + 2);
        if (g_path_is_absolute(*folder))
            g_free(load(binary, path, row));
    }
}

/* libdw's own lookup reads the whole table for each address, and guesses at symbols of no size. */
static GArray *read_functions(Dwfl_Module *module)
{
    GArray *functions = code_ranges_new();
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            code_ranges_add(functions, start, start + symbol.st_size, name);
    }
    code_ranges_sort(functions);
    return functions;
}

static const char *symbol_at(const struct binary *binary, uint64_t address)
{
    const struct code_range *range = code_ranges_find(binary->functions, address);
    if (!range)
        return NULL;
    const struct code_range *first = &g_array_index(binary->functions, struct code_range, 0);
    const char *name = range->owner;
    for (; range > first && range[-1].start == range->start; range--)
        if (symbol_is_plainer(range[-1].owner, name))
            name = range[-1].owner;
    return name;
}

/* JSON holds a byte that is not UTF-8 as the text \xNN. */
static char *path_on_disk(const char *saved)
{
    if (g_file_test(saved, G_FILE_TEST_EXISTS))
        return g_strdup(saved);
    GString *path = g_string_new("");
    while (*saved) {
        if (g_str_has_prefix(saved, "\\x") && g_ascii_isxdigit(saved[2]) &&
            g_ascii_isxdigit(saved[3])) {
            g_string_append_c(
                path, (char)(16 * g_ascii_xdigit_value(saved[2]) + g_ascii_xdigit_value(saved[3])));
            saved += strlen("\\xNN");
        } else {
            g_string_append_c(path, *saved++);
        }
    }
    return g_string_free(path, false);
}

char *module_key(const struct module_row *module)
{
    return g_strdup_printf("%ld %ld %s %s", module->file_bytes, module->modified_unix_ns,
                           module->build_id, module->path);
}

struct binary *binary_open(const struct module_row *module, pid_t pid)
{
    struct binary *binary = g_new0(struct binary, 1);
    binary->debug_path =
        g_strjoin(":", ":.debug:/usr/lib/debug", g_getenv("HEAPTALLY_DEBUG_PATH"), NULL);
    binary->callbacks = (Dwfl_Callbacks){.find_debuginfo = dwfl_standard_find_debuginfo,
                                         .debuginfo_path = &binary->debug_path};
    binary->answers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    binary->texts = g_string_chunk_new(16 * KIB);
    g_autofree char *path = path_on_disk(module->path);
    binary->fault = load(binary, path, module);
    if (!binary->module && g_path_is_absolute(path))
        load_from_other_root(binary, path, module, pid);
    if (!binary->module)
        load_debug_file(binary, module);
    if (!binary->module && pid && g_path_is_absolute(path))
        load_from_process(binary, path, module, pid);
    if (binary->module) {
        binary->functions = read_functions(binary->module);
        binary->debug_info = debug_info_new(binary->module, binary->texts);
    }
    return binary;
}

void binary_close(struct binary *binary)
{
    if (binary->module) {
        debug_info_free(binary->debug_info);
        g_array_unref(binary->functions);
    }
    dwfl_end(binary->session);
    g_string_chunk_free(binary->texts);
    g_hash_table_unref(binary->answers);
    g_free(binary->fault);
    g_free(binary->debug_path);
    g_free(binary);
}

const char *binary_fault(const struct binary *binary)
{
    return binary->module ? NULL : binary->fault;
}

void binary_locate_code(const struct binary *binary, struct module_row *module)
{
    GElf_Addr bias;
    Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
    GElf_Phdr header;
    for (int i = 0; elf && gelf_getphdr(elf, i, &header); i++) {
        /* In a debug file the code is empty, and its offset means nothing. */
        if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) || header.p_filesz == 0 ||
            (header.p_vaddr | header.p_memsz | header.p_offset) >= MOST_CODE_ADDRESS / 2)
            continue;
        if (module->code_end == 0) {
            module->code_start = (int64_t)header.p_vaddr;
            module->code_file_offset = (int64_t)header.p_offset;
        }
        module->code_end = (int64_t)(header.p_vaddr + header.p_memsz);
    }
}

static void look_up(struct binary *binary, uint64_t address, GArray *lines)
{
    debug_info_lines_at(binary->debug_info, address, lines);
    const char *symbol = symbol_at(binary, address);
    if (!symbol)
        return;
    if (lines->len == 0)
        g_array_append_val(lines, ((struct source_line){.function = "", .file = ""}));
    /* The symbol's name is the same with or without debug information, so profiles compare. */
    g_autofree char *function = function_demangle(symbol);
    g_array_index(lines, struct source_line, lines->len - 1).function =
        g_string_chunk_insert_const(binary->texts, function);
}

const GArray *binary_lines_at(struct binary *binary, uint64_t address)
{
    GArray *lines = g_hash_table_lookup(binary->answers, GSIZE_TO_POINTER(address));
    if (lines)
        return lines;
    lines = g_array_new(false, false, sizeof(struct source_line));
    g_hash_table_insert(binary->answers, GSIZE_TO_POINTER(address), lines);
    if (binary->module)
        look_up(binary, address, lines);
    return lines;
}

void binary_visit_code(struct binary *binary, code_visitor *visit, void *context)
{
    if (!binary->module)
        return;
    FOR_EACH_ITEM (const struct code_range, range, binary->functions) {
        g_autofree char *function = function_demangle(range->owner);
        visit(context, g_string_chunk_insert_const(binary->texts, function), range->start,
              range->end);
    }
    debug_info_visit_inlined(binary->debug_info, visit, context);
}
