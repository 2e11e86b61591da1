#include "interpose/dump/names.h"

#include "interpose/dump/demangle.h"
#include "interpose/dump/symbol_file.h"
#include "interpose/stacks/modules.h"
#include "stats/blame/function_name.h"
#include "stats/host/sys.h"
#include "stats/sort.h"

enum { LONGEST_SYMBOL = 2 * KIB };

struct call {
    uintptr_t address;
    struct location_row *location;
    uint64_t start; /* of the innermost function that holds it */
    uint32_t name;  /* or 0 */
};

/* One module's calls, by address. Its symbols are many more, and are only read through once. */
struct lookup {
    struct symbol_file file;
    LIST(struct call) calls;
};

static bool is_better(const struct symbol_file *file, const Elf64_Sym *symbol,
                      const struct call *call)
{
    if (!call->name || symbol->st_value != call->start)
        return symbol->st_value >= call->start;
    char name[LONGEST_SYMBOL];
    char other[LONGEST_SYMBOL];
    symbol_file_name(file, symbol->st_name, name, sizeof name);
    symbol_file_name(file, call->name, other, sizeof other);
    return symbol_is_plainer(name, other);
}

static void offer_symbol(void *context, const Elf64_Sym *symbol)
{
    const struct lookup *lookup = context;
    const struct call *end = lookup->calls.rows + lookup->calls.count;
    for (struct call *call =
             lookup->calls.rows + FIRST_AT_OR_ABOVE(lookup->calls, symbol->st_value);
         call < end && call->address - symbol->st_value < symbol->st_size; call++) {
        if (is_better(&lookup->file, symbol, call)) {
            call->start = symbol->st_value;
            call->name = symbol->st_name;
        }
    }
}

static void name_calls(const struct lookup *lookup, struct scratch *scratch)
{
    struct source_line *line = NULL;
    FOR_EACH (call, lookup->calls) {
        if (!call->name)
            continue;
        if (!line || call->name != call[-1].name) {
            char symbol[LONGEST_SYMBOL];
            symbol_file_name(&lookup->file, call->name, symbol, sizeof symbol);
            if (!(line = scratch_take(scratch, 1, sizeof *line)))
                return;
            *line = (struct source_line){.function = demangle(symbol, scratch), .file = ""};
        }
        call->location->lines.rows = line;
        call->location->lines.count = 1;
    }
}

static void name_module(struct call_sites *sites, const struct module_row *module,
                        struct lookup *lookup, struct scratch *scratch)
{
    if (!lookup->calls.rows && !LIST_RESERVE(lookup->calls, scratch, sites->locations.count))
        return;
    lookup->calls.count = 0;
    /* A return address may lie past the end of a function that never returns. */
    FOR_EACH (location, sites->locations)
        if (location->module == module - sites->modules.rows && location->lines.count == 0)
            lookup->calls.rows[lookup->calls.count++] =
                (struct call){.address = (uintptr_t)location->offset - 1, .location = location};
    if (lookup->calls.count == 0 || (lookup->file = symbol_file_open(module)).fd < 0)
        return;
    LIST_SORT(lookup->calls, by_address);
    symbol_file_visit_functions(&lookup->file, offer_symbol, lookup);
    name_calls(lookup, scratch);
    SYS(close, lookup->file.fd);
}

void locations_name(struct call_sites *sites, struct scratch *scratch)
{
    struct lookup lookup = {0};
    FOR_EACH (module, sites->modules)
        name_module(sites, module, &lookup, scratch);
}

struct rescue {
    struct call_sites *sites;
    const struct module_row *module;
    struct lookup lookup;
    struct scratch *scratch;
};

static void rescue_names(void *context)
{
    struct rescue *rescue = context;
    name_module(rescue->sites, rescue->module, &rescue->lookup, rescue->scratch);
}

void locations_name_transient(struct call_sites *sites, struct scratch *scratch)
{
    struct rescue rescue = {sites, .scratch = scratch};
    FOR_EACH (row, sites->modules) {
        const struct module *module = module_of_row(rescue.module = row);
        if (module && (module->has_copied_exports ||
                       module_is_nameless(module, (char[MODULE_LINK_BYTES]){0})))
            call_on_demangler_stack(rescue_names, &rescue);
    }
}
