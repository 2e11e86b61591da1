/* The input is a library on disk, from which the shim and then the command take names. */
#include "interpose/dump/demangle.h"
#include "interpose/dump/names.h"
#include "interpose/stacks/modules.h"
#include "report/analysis/symbols/symbols.h"
#include "stats/host/clock.h"
#include "stats/host/sys.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

/* These addresses, and this build id, are those of the kept cases. */
enum { FIRST_CALL = 0x2d0, CALL_STEP = 4, CALLS = 32 };
#define BUILD_ID "0123456789abcdef"

/* The library has been unloaded, so only its file is left. */
const struct module *module_of_row(G_GNUC_UNUSED const struct module_row *row)
{
    return NULL;
}

bool module_is_at(G_GNUC_UNUSED const struct module *module, G_GNUC_UNUSED uintptr_t address)
{
    return false;
}

bool module_is_nameless(G_GNUC_UNUSED const struct module *module, char link[MODULE_LINK_BYTES])
{
    *link = '\0';
    return false;
}

/* The shim's copy of the demanglers cannot be linked beside the command's. name_fuzz has it. */
const char *demangle(const char *symbol, struct scratch *scratch)
{
    return scratch_text(scratch, symbol, SIZE_MAX);
}

void call_on_demangler_stack(void (*work)(void *context), void *context)
{
    work(context);
}

static void name_calls(struct module_row module, bool as_shim)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct location_row locations[CALLS];
    for (int64_t i = 0; i < CALLS; i++)
        locations[i] = (struct location_row){0, .offset = FIRST_CALL + CALL_STEP * i};
    struct process process = {.program = "",
                              .sites = {.modules = {&module, 1}, .locations = {locations, CALLS}}};
    if (as_shim)
        locations_name(&process.sites, &scratch);
    else
        symbols_resolve(&process, &scratch);
    symbols_forget();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSED int fd = file_of(data, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct stat file;
    g_assert_true(fstat(fd, &file) == 0);
    const struct module_row module = {path, size % 2 ? "" : BUILD_ID, file.st_size,
                                      .modified_unix_ns = timespec_ns(file.st_mtim)};
    name_calls(module, true);
    name_calls(module, false);
    return 0;
}
