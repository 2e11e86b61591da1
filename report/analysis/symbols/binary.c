#include "report/analysis/symbols/binary.h"

#include "report/analysis/symbols/advice.h"
#include "report/analysis/symbols/binary_file.h"
#include "report/analysis/symbols/debug_files.h"
#include "report/analysis/symbols/debug_info.h"
#include "report/analysis/symbols/demangle.h"
#include "report/analysis/symbols/symbol_table.h"
#include "report/arrays.h"
#include "stats/blame/function_name.h"
#include "stats/host/sys.h"

struct binary {
    GStrv folders;
    struct binary_file found;
    GHashTable *answers; /* by address */
    GStringChunk *texts;

    /* Only with a file. */
    struct elf_file *debug_file; /* or NULL */
    struct symbol_table symbols;
    struct debug_info *debug_info;
    GHashTable *functions; /* by symbol */
    const char *why_unnamed;
};

/* What a symbol names. */
struct function {
    const char *name;
    GPtrArray *folded; /* as from symbol_folded_functions */
};

char *module_key(const struct module_row *module)
{
    return g_strdup_printf("%ld %ld %s %s", module->file_bytes, module->modified_unix_ns,
                           module->build_id, module->path);
}

static void function_free(struct function *function)
{
    g_clear_pointer(&function->folded, g_ptr_array_unref);
    g_free(function);
}

static void read_tables(struct binary *binary, const char *build_id)
{
    struct elf_file *file = binary->found.file;
    if (!elf_file_has_section(file, ".debug_info"))
        binary->debug_file = debug_file_of(binary->folders, file, binary->found.path, build_id);
    struct elf_file *debug_file = binary->debug_file ? binary->debug_file : file;
    if (debug_file != file && elf_file_has_section(debug_file, ".symtab")) {
        sys_close_if_open(&binary->found.fd);
        binary->symbols = symbol_table_read(open_regular(debug_file->path), debug_file);
    } else {
        binary->symbols = symbol_table_read(binary->found.fd, file);
    }
    binary->debug_info = debug_info_new(debug_file, file->path, binary->folders, binary->texts);
    binary->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)function_free);
}

struct binary *binary_open(const struct module_row *module, pid_t pid)
{
    struct binary *binary = g_new0(struct binary, 1);
    binary->folders = debug_folders_new(pid);
    binary->answers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    binary->texts = g_string_chunk_new(16 * KIB);
    binary->found = binary_file_find(module, pid, binary->folders);
    if (binary->found.file)
        read_tables(binary, module->build_id);
    return binary;
}

void binary_close(struct binary *binary)
{
    if (binary->found.file) {
        g_hash_table_unref(binary->functions);
        debug_info_free(binary->debug_info);
        symbol_table_free(&binary->symbols);
    }
    elf_file_close(binary->debug_file);
    elf_file_close(binary->found.file);
    g_free(binary->found.path);
    g_free(binary->found.fault);
    g_string_chunk_free(binary->texts);
    g_hash_table_unref(binary->answers);
    g_strfreev(binary->folders);
    g_free(binary);
}

const char *binary_fault(const struct binary *binary)
{
    return binary->found.file ? NULL : binary->found.fault;
}

const char *binary_debug_fault(const struct binary *binary)
{
    return binary->found.file ? debug_info_fault(binary->debug_info) : NULL;
}

const char *binary_why_unnamed(struct binary *binary)
{
    if (!binary->found.file || binary->why_unnamed)
        return binary->why_unnamed;
    g_autofree char *advice = advice_for_unnamed(
        binary->debug_file ? binary->debug_file : binary->found.file, binary->found.path);
    return binary->why_unnamed = g_string_chunk_insert(binary->texts, advice);
}

void binary_locate_code(const struct binary *binary, struct module_row *module)
{
    Elf *elf = binary->found.file ? binary->found.file->elf : NULL;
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

size_t binary_read(const struct binary *binary, uint64_t offset, void *bytes, size_t count)
{
    size_t size = 0;
    const char *file = binary->found.file ? elf_rawfile(binary->found.file->elf, &size) : NULL;
    if (!file || offset >= size)
        return 0;
    count = MIN(count, size - offset);
    memcpy(bytes, file + offset, count);
    return count;
}

static const struct function *function_of(struct binary *binary, const struct code_range *symbol)
{
    struct function *function = g_hash_table_lookup(binary->functions, symbol);
    if (function)
        return function;
    g_autofree char *name = function_demangle(symbol->owner);
    function = g_new(struct function, 1);
    *function = (struct function){g_string_chunk_insert(binary->texts, name),
                                  symbol_folded_functions(&binary->symbols, symbol)};
    /* gold drops the symbol of a static function that it folds. */
    if (!function->folded && binary->symbols.may_be_folded)
        function->folded = debug_info_folded_at(binary->debug_info, symbol->start);
    g_hash_table_insert(binary->functions, (void *)symbol, function);
    return function;
}

static const char *list_others(struct binary *binary, const GPtrArray *folded, const char *own)
{
    AUTO_RELEASED struct scratch scratch = {0};
    g_autoptr(GString) text =
        g_string_new(function_short_name(folded->pdata[folded->pdata[0] == own], &scratch));
    if (folded->len > 2)
        g_string_append_printf(text, " and %u more", folded->len - 2);
    return g_string_chunk_insert_const(binary->texts, text->str);
}

static struct source_line *outermost(GArray *lines)
{
    if (lines->len == 0)
        g_array_append_val(lines, ((struct source_line){.function = "", .file = ""}));
    return &g_array_index(lines, struct source_line, lines->len - 1);
}

static void look_up(struct binary *binary, uint64_t address, GArray *lines)
{
    const struct code_range *symbol = symbol_at(&binary->symbols, address);
    debug_info_lines_at(binary->debug_info,
                        (struct code_place){address, .start = symbol ? symbol->start : 0}, lines);
    if (!symbol)
        return;
    const struct function *function = function_of(binary, symbol);
    struct source_line *line = outermost(lines);
    if (function->folded) {
        const char *described = find_function(function->folded, line->function);
        line->function = described ? described : function->folded->pdata[0];
        line->folded_with = list_others(binary, function->folded, line->function);
    } else if (!*line->function || !is_mangled(function->name)) {
        /* The symbol's name is the same with or without debug information, so profiles compare. */
        line->function = function->name;
    }
}

const GArray *binary_lines_at(struct binary *binary, uint64_t address)
{
    GArray *lines = g_hash_table_lookup(binary->answers, GSIZE_TO_POINTER(address));
    if (lines)
        return lines;
    lines = g_array_new(false, false, sizeof(struct source_line));
    g_hash_table_insert(binary->answers, GSIZE_TO_POINTER(address), lines);
    if (binary->found.file)
        look_up(binary, address, lines);
    return lines;
}

const char *binary_callee_at(struct binary *binary, uint64_t address)
{
    const struct code_range *symbol =
        binary->found.file ? symbol_at(&binary->symbols, address) : NULL;
    /* A caller that was folded too has the calls of only one of its sources. */
    if (!symbol || function_of(binary, symbol)->folded)
        return NULL;
    return debug_info_callee_at(binary->debug_info,
                                (struct code_place){address, .start = symbol->start});
}

GArray *binary_lines_as(struct binary *binary, uint64_t address, const char *callee)
{
    const struct code_range *symbol =
        binary->found.file ? symbol_at(&binary->symbols, address) : NULL;
    const struct function *function = symbol ? function_of(binary, symbol) : NULL;
    const char *name =
        function && function->folded ? find_function(function->folded, callee) : NULL;
    if (!name)
        return NULL;
    GArray *lines = g_array_new(false, false, sizeof(struct source_line));
    debug_info_lines_at(binary->debug_info, (struct code_place){address, symbol->start, name},
                        lines);
    outermost(lines)->function = name;
    return lines;
}

void binary_visit_code(struct binary *binary, code_visitor *visit, void *context)
{
    if (!binary->found.file)
        return;
    FOR_EACH_ITEM (const struct code_range, range, binary->symbols.functions) {
        g_autofree char *function = function_demangle(range->owner);
        visit(context, g_string_chunk_insert_const(binary->texts, function), range->start,
              range->end);
    }
    debug_info_visit_inlined(binary->debug_info, visit, context);
}
