#include "report/attach/libraries.h"

#include "stats/host/mappings.h"
#include "stats/host/sys.h"
#include "stats/settings/attach_request.h"
#include "stats/strings.h"

#include <sys/stat.h>
#include <unistd.h>

/* It holds the headers and the build id. */
enum { COMPARED_BYTES = 1024 };

enum { SMALL_FILE_BYTES = 256 * KIB };

static const struct target *target_being_read; /* libdw's callbacks carry no context */

static int open_if_same(const char *path, const char start[COMPARED_BYTES])
{
    struct stat file;
    char own[COMPARED_BYTES];
    int fd =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || (pread(fd, own, sizeof own, 0) == sizeof own && !memcmp(own, start, sizeof own)))
        return fd;
    close(fd);
    return -1;
}

/* A path may be a container's, or lead to a newer file. Then the process's memory has the old one.
 */
static int find_elf(Dwfl_Module *module, void **kind, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **elf)
{
    char start[COMPARED_BYTES];
    if (*name != '/')
        return dwfl_linux_proc_find_elf(module, kind, name, base, file_name, elf);
    if (g_str_has_prefix(name, "/dev/") && !g_str_has_prefix(name, "/dev/shm/"))
        return -1; /* even reading a device may have effects */
    if (!target_read(target_being_read, base, start, sizeof start) ||
        memcmp(start, ELFMAG, SELFMAG) != 0)
        return -1;
    g_autofree char *within_root = g_strdup_printf("/proc/%d/root%s", target_being_read->pid, name);
    int fd = open_if_same(within_root, start);
    if (fd >= 0 || (fd = open_if_same(name, start)) >= 0)
        return fd;
    return dwfl_linux_proc_find_elf(module, kind, "/ (deleted)", base, file_name, elf);
}

static int find_no_debug_file(Dwfl_Module *module, void **kind, const char *name, Dwarf_Addr base,
                              const char *file_name, const char *link, GElf_Word checksum,
                              char **found)
{
    (void)module, (void)kind, (void)name, (void)base;
    (void)file_name, (void)link, (void)checksum, (void)found;
    return -1;
}

uint64_t library_symbol(Dwfl_Module *library, const char *name, uint64_t *bytes)
{
    int count = library ? dwfl_module_getsymtab(library) : 0;
    for (int i = count > 0 ? dwfl_module_getsymtab_first_global(library) : 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *own = dwfl_module_getsym_info(library, i, &symbol, &address, NULL, NULL, NULL);
        /* A full symbol table adds the version. */
        if (own && symbol.st_shndx != SHN_UNDEF && starts_with(own, name) &&
            (own[strlen(name)] == '\0' || own[strlen(name)] == '@')) {
            if (bytes)
                *bytes = symbol.st_size;
            return address;
        }
    }
    return 0;
}

static enum library_kind sort(Dwfl_Module *module, const char *name)
{
    static const struct {
        const char *prefix;
        enum library_kind kind;
    } by_name[] = {
        {"libc.so.6", LIBRARY_LIBC},        {"libc-2.", LIBRARY_LIBC},
        {"libpthread", LIBRARY_THREADS},    {"ld-linux", LIBRARY_LOADER},
        {"ld-2.", LIBRARY_LOADER},          {"ld-musl", LIBRARY_MUSL},
        {"[vdso", LIBRARY_KERNELS},         {"libheaptally.so", LIBRARY_PRELOADED},
        {ATTACH_LIBRARY, LIBRARY_ATTACHED}, {"memfd:" ATTACH_LIBRARY, LIBRARY_ATTACHED},
    };
    for (size_t i = 0; i < COUNT_OF(by_name); i++)
        if (starts_with(base_name(name), by_name[i].prefix))
            return by_name[i].kind;
    return library_symbol(module, "malloc", NULL) ? LIBRARY_ALLOCATOR : LIBRARY_OTHER;
}

/* A dlopen that fails, as on a noexec mount, leaves the file mapped. */
static bool is_loaded(const struct target *target, Dwfl_Module *ours)
{
    uint64_t serve;
    return target_read(target, library_symbol(ours, ATTACH_LOADED, NULL), &serve, sizeof serve) &&
           serve == library_symbol(ours, ATTACH_SERVE, NULL);
}

static int note_module(Dwfl_Module *module, void **kind, const char *name, Dwarf_Addr base,
                       void *context)
{
    struct libraries *libraries = context;
    (void)base;
    if (!*kind) {
        *kind = GINT_TO_POINTER(sort(module, name));
        if (GPOINTER_TO_INT(*kind) == LIBRARY_ALLOCATOR) {
            g_autofree char *link = g_strdup_printf("/proc/%d/exe", libraries->target->pid);
            g_autofree char *executable = g_file_read_link(link, NULL);
            libraries->executable_defines_malloc |= g_strcmp0(executable, name) == 0;
        }
    }
    if (GPOINTER_TO_INT(*kind) != LIBRARY_ATTACHED || is_loaded(libraries->target, module))
        libraries->of_kind[GPOINTER_TO_INT(*kind)] = module;
    return DWARF_CB_OK;
}

/* In a small file, several segments begin in the first page. */
static bool continues(const struct mapping *whole, const struct mapping *part)
{
    return part->name == whole->name &&
           (part->offset > 0 ||
            (part->start == whole->end && whole->end - whole->start <= SMALL_FILE_BYTES));
}

static void report_if_code(const struct libraries *libraries, const struct mapping *whole)
{
    g_autofree char *kernels = g_strdup_printf("[vdso: %d]", libraries->target->pid);
    if (whole->executable && (*whole->name == '/' || g_str_equal(whole->name, "[vdso]")))
        dwfl_report_module(libraries->dwfl, *whole->name == '/' ? whole->name : kernels,
                           whole->start, whole->end);
}

/* libdw would take a file that is only being read, as by a symbolizer, for a loaded one. */
static bool report_modules(const struct libraries *libraries)
{
    AUTO_RELEASED struct scratch scratch = {0};
    mapping_list mappings;
    mappings_list(libraries->target->pid, &mappings, &scratch);
    struct mapping whole = {.name = ""};
    FOR_EACH (part, mappings) {
        if (continues(&whole, part)) {
            whole.end = part->end;
            /* Its code may have been moved to huge pages, but not its data. */
            whole.executable |= part->executable || part->writable;
        } else if (*part->name) {
            report_if_code(libraries, &whole);
            whole = *part;
        }
    }
    report_if_code(libraries, &whole);
    return mappings.count > 0;
}

bool libraries_read(struct libraries *libraries, GError **error)
{
    static const Dwfl_Callbacks callbacks = {find_elf, find_no_debug_file, NULL, NULL};
    pid_t pid = libraries->target->pid;
    target_being_read = libraries->target;
    if (!libraries->dwfl && !(libraries->dwfl = dwfl_begin(&callbacks)))
        return fail(error, "%s", dwfl_errmsg(-1));
    memset(libraries->of_kind, 0, sizeof libraries->of_kind);
    dwfl_report_begin(libraries->dwfl);
    bool is_listed = report_modules(libraries);
    if (dwfl_report_end(libraries->dwfl, NULL, NULL) != 0)
        return fail(error, "cannot list its libraries: %s", dwfl_errmsg(-1));
    if (!is_listed)
        return fail(error, "it has ended");
    if (!libraries->can_walk)
        libraries->can_walk = dwfl_linux_proc_attach(libraries->dwfl, pid, true) == 0;
    if (!libraries->can_walk)
        return fail(error, "cannot read its stacks: %s", dwfl_errmsg(-1));
    dwfl_getmodules(libraries->dwfl, note_module, libraries, 0);
    return true;
}

void libraries_close(struct libraries *libraries)
{
    g_clear_pointer(&libraries->dwfl, dwfl_end);
}

enum library_kind library_kind_at(const struct libraries *libraries, uint64_t address)
{
    void **kind = NULL;
    Dwarf_Addr end = 0;
    dwfl_module_info(dwfl_addrmodule(libraries->dwfl, address), &kind, NULL, &end, NULL, NULL, NULL,
                     NULL);
    return kind && address < end ? (enum library_kind)GPOINTER_TO_INT(*kind) : LIBRARY_OTHER;
}

static uint64_t find_signal_return(const struct target *target, Dwfl_Module *module)
{
    GElf_Addr bias;
    GElf_Phdr segment;
    Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        g_autofree char *code = g_try_malloc(segment.p_filesz);
        const char *found =
            code && target_read(target, bias + segment.p_vaddr, code, segment.p_filesz)
                ? memmem(code, segment.p_filesz, cpu_facts.signal_return,
                         cpu_facts.signal_return_bytes)
                : NULL;
        if (found)
            return bias + segment.p_vaddr + (uint64_t)(found - code);
    }
    return 0;
}

uint64_t libraries_find_signal_return(const struct libraries *libraries)
{
    uint64_t address = find_signal_return(libraries->target, libraries->of_kind[LIBRARY_KERNELS]);
    return address ? address
                   : find_signal_return(libraries->target, libraries->of_kind[LIBRARY_LIBC]);
}

struct walk {
    uint64_t *addresses;
    size_t count;
    size_t most;
};

static int add_frame(Dwfl_Frame *frame, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr address;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted))
        return DWARF_CB_ABORT;
    walk->addresses[walk->count++] = address - !is_interrupted;
    return walk->count < walk->most ? DWARF_CB_OK : DWARF_CB_ABORT;
}

size_t libraries_walk(const struct libraries *libraries, pid_t thread, uint64_t *addresses,
                      size_t most)
{
    struct walk walk = {.most = most};
    walk.addresses = addresses;
    dwfl_getthread_frames(libraries->dwfl, thread, add_frame, &walk);
    return walk.count;
}
