#include "report/launch/obstacle.h"

#include "stats/host/sys.h"

#include <gelf.h>
#include <glib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Both are the kernel's. */
enum { MOST_INTERPRETERS = 4, FIRST_LINE_BYTES = 256 };

extern const Elf64_Ehdr __ehdr_start; /* the linker's name for our own header */

struct obstacle {
    const char *cause;
    bool foreign_loader;
};

static const char *privilege_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return NULL;
    if ((file.st_mode & S_ISUID) && file.st_uid != getuid())
        return "is setuid, so the loader ignores LD_PRELOAD";
    if ((file.st_mode & S_ISGID) && file.st_gid != getgid())
        return "is setgid, so the loader ignores LD_PRELOAD";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities, so the loader ignores LD_PRELOAD";
    return NULL;
}

static Elf_Data *loader_name(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
                                        ELF_T_BYTE);
    return NULL;
}

static bool defines_malloc(Elf *elf)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF &&
                g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), "malloc") == 0)
                return true;
    }
    return false;
}

static struct obstacle judge_elf(Elf *elf)
{
    static const char glibc_loader[] = "ld-linux";
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return (struct obstacle){0};
    const Elf_Data *loader = loader_name(elf);
    if (gelf_getclass(elf) == ELFCLASS32)
        return (struct obstacle){"is a 32-bit program, and heaptally is 64-bit", loader != NULL};
    if (header.e_machine != __ehdr_start.e_machine) {
        static char cause[80];
        g_snprintf(cause, sizeof cause, "is built for another processor than %s",
                   (const char *)getauxval(AT_PLATFORM));
        return (struct obstacle){cause, loader != NULL};
    }
    if (!loader)
        return (struct obstacle){.cause =
                                     "is statically linked, so nothing can be preloaded into it"};
    if (!memmem(loader->d_buf, loader->d_size, glibc_loader, strlen(glibc_loader)))
        return (struct obstacle){"uses another C library than glibc", true};
    return (struct obstacle){
        .cause = defines_malloc(elf)
                     ? "defines its own malloc, which comes before any preloaded one"
                     : NULL};
}

static struct obstacle judge_binary(const char *path)
{
    struct obstacle obstacle = {.cause = privilege_of(path)};
    AUTO_CLOSED int fd = obstacle.cause ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return obstacle;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    obstacle = judge_elf(elf);
    elf_end(elf);
    return obstacle;
}

static char *interpreter_of(const char *path)
{
    char line[FIRST_LINE_BYTES + 1] = {0};
    AUTO_CLOSED int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    bool is_script = read(fd, line, FIRST_LINE_BYTES) > 2 && g_str_has_prefix(line, "#!");
    const char *name = line + 2 + strspn(line + 2, " \t");
    return is_script ? g_strndup(name, strcspn(name, " \t\n")) : NULL;
}

/* The file that the kernel loads in the end. */
static char *binary_behind(const char *path)
{
    char *binary = g_strdup(path);
    char *interpreter;
    for (int depth = 0; depth < MOST_INTERPRETERS && (interpreter = interpreter_of(binary));
         depth++) {
        g_free(binary);
        binary = interpreter;
    }
    return binary;
}

char *obstacle_of(const char *path)
{
    g_autofree char *binary = binary_behind(path);
    const char *cause = judge_binary(binary).cause;
    if (!cause)
        return NULL;
    return strcmp(binary, path) == 0 ? g_strconcat("it ", cause, NULL)
                                     : g_strconcat("its interpreter ", binary, " ", cause, NULL);
}

bool has_foreign_loader(const char *path)
{
    g_autofree char *binary = binary_behind(path);
    return judge_binary(binary).foreign_loader;
}
