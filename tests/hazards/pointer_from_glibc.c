/* Calls glibc's own malloc by its address, which no interposer can redirect, and gives the blocks
 * to free, realloc and malloc_usable_size. Only 1,000 ordinary blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <sys/mman.h>

/* Reads the symbol table on disk: the one in memory may have been changed. */
static void *address_in_libc(const char *name)
{
    Dl_info libc;
    CHECK(dladdr(gnu_get_libc_version(), &libc));
    int file = open(libc.dli_fname, O_RDONLY);
    char *image = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    CHECK(image != MAP_FAILED);
    const Elf64_Shdr *sections = (void *)(image + ((Elf64_Ehdr *)image)->e_shoff);
    const Elf64_Shdr *table = sections;
    while (table->sh_type != SHT_DYNSYM)
        table++;
    const char *names = image + sections[table->sh_link].sh_offset;
    const Elf64_Sym *symbol = (void *)(image + table->sh_offset);
    while (strcmp(names + symbol->st_name, name) != 0)
        symbol++;
    return (char *)libc.dli_fbase + symbol->st_value;
}

int main(void)
{
    void *(*glibc_malloc)(size_t) = address_in_libc("malloc");
    for (size_t size = 1; size <= 4 * MIB; size *= 2) {
        free(glibc_malloc(size));
        char *block = glibc_malloc(size);
        CHECK(block != NULL && malloc_usable_size(block) >= size);
        memset(block, 'g', size);
        block = realloc(block, 3 * size);
        CHECK(block != NULL && block[0] == 'g' && block[size - 1] == 'g');
        free(block);
    }
    leave_live(1000, 4001);
    say("glibc's blocks went back to it");
    return 0;
}
