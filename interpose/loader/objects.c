#include "interpose/loader/objects.h"

#include "interpose/platform/cpu.h"
#include "interpose/platform/environment.h"
#include "stats/host/sys.h"

#include <sys/mman.h>

enum {
    HIDDEN_VERSION = 0x8000,
    MOST_POINTERS = 32, /* of one variable: enough for a table of allocator hooks */
};

static void read_dynamic_section(struct object *object, const Elf64_Dyn *entry)
{
    size_t relative_count = 0;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these in place, unless the section is read-only. */
        uintptr_t value = entry->d_un.d_ptr;
        void *address = (void *)(value < object->bias ? value + object->bias : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            object->symbols = address;
            break;
        case DT_STRTAB:
            object->names = address;
            break;
        case DT_STRSZ:
            object->name_bytes = value;
            break;
        case DT_GNU_HASH:
            object->gnu_hash = address;
            break;
        case DT_HASH:
            object->sysv_hash = address;
            break;
        case DT_VERSYM:
            object->versions = address;
            break;
        case DT_RELA:
            object->relocations[0].rows = address;
            break;
        case DT_RELASZ:
            object->relocations[0].count = value / sizeof(Elf64_Rela);
            break;
        case DT_RELACOUNT:
            relative_count = entry->d_un.d_val;
            break;
        case DT_JMPREL:
            object->relocations[1].rows = address;
            break;
        case DT_PLTRELSZ:
            object->relocations[1].count = value / sizeof(Elf64_Rela);
            break;
        default:
            break;
        }
    }
    /* They come first, are most of a large library's, and name no symbol. */
    if (relative_count > 0 && relative_count <= object->relocations[0].count) {
        object->relocations[0].rows += relative_count;
        object->relocations[0].count -= relative_count;
    }
}

struct object object_of(const struct link_map *map)
{
    struct object object = {.path = map->l_name, .bias = map->l_addr};
    read_dynamic_section(&object, map->l_ld);
    return object;
}

void object_find_segments(struct object *object)
{
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)object->bias;
    object->segments = (const Elf64_Phdr *)(object->bias + elf->e_phoff);
    object->segment_count = elf->e_phnum;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(size_t *)count;
    return 0;
}

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct objects *objects = context;
    struct object *object = &objects->all.rows[objects->all.count++];
    *object = (struct object){.path = info->dlpi_name,
                              .bias = info->dlpi_addr,
                              .segments = info->dlpi_phdr,
                              .segment_count = info->dlpi_phnum};
    for (size_t i = 0; i < object->segment_count; i++) {
        if (object->segments[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *dynamic = (const Elf64_Dyn *)(object->bias + object->segments[i].p_vaddr);
        read_dynamic_section(object, dynamic);
        if (dynamic == _DYNAMIC)
            objects->shim = object;
    }
    return 0;
}

static const char libc_landmark[] = "gnu_get_libc_version";

/* Sanitizers wrap dl_iterate_phdr, and crash if it is called before they have started. */
static void *find_in_libc(const char *name)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct object object = object_of(map);
        if (object_symbol(&object, libc_landmark))
            return object_function(&object, name);
    }
    return NULL;
}

static void visit_objects(int (*visit)(struct dl_phdr_info *info, size_t size, void *context),
                          void *context)
{
    __typeof__(dl_iterate_phdr) *iterate =
        (__typeof__(dl_iterate_phdr) *)(uintptr_t)find_in_libc("dl_iterate_phdr");
    if (iterate)
        iterate(visit, context);
}

size_t objects_count(void)
{
    size_t count = 0;
    visit_objects(count_object, &count);
    return count;
}

bool objects_list(struct objects *objects, struct object *room)
{
    *objects = (struct objects){.all.rows = room};
    visit_objects(add_object, objects);
    objects->libc = objects_definer(objects, NULL, libc_landmark);
    objects->libpthread = __GLIBC_PREREQ(2, 34)
                              ? objects->libc
                              : objects_definer(objects, NULL, "__pthread_get_minstack");
    return objects->shim && objects->libc;
}

/* Not strcmp: the program may have its own, and this runs before we are bound to libc's. */
static bool defines(const struct object *object, uint32_t index, const char *name, bool is_old)
{
    const char *own = object->names + object->symbols[index].st_name;
    while (*own && *own == *name)
        own++, name++;
    return *own == *name && object->symbols[index].st_shndx != SHN_UNDEF &&
           is_old == (object->versions && (object->versions[index] & HIDDEN_VERSION));
}

struct gnu_table {
    uint32_t bucket_count;
    uint32_t first_hashed;
    const uint32_t *buckets;
    const uint32_t *hashes; /* the low bit of one ends its bucket */
};

static struct gnu_table gnu_table_of(const struct object *object)
{
    const uint32_t *words = object->gnu_hash;
    const uint32_t *buckets = words + 4 + 2 * (size_t)words[2];
    return (struct gnu_table){words[0], words[1], buckets, buckets + words[0]};
}

size_t object_symbol_count(const struct object *object)
{
    if (!object->gnu_hash)
        return object->sysv_hash ? object->sysv_hash[1] : 0;
    struct gnu_table table = gnu_table_of(object);
    uint32_t last = 0;
    for (uint32_t bucket = table.bucket_count; bucket > 0 && !last; bucket--)
        last = table.buckets[bucket - 1];
    while (last && !(table.hashes[last - table.first_hashed] & 1))
        last++;
    return last + 1;
}

static Elf64_Sym *search_gnu_hash(const struct object *object, const char *name, bool is_old)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = 33 * hash + (unsigned char)*letter;
    struct gnu_table table = gnu_table_of(object);
    for (uint32_t index = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0; index;
         index++) {
        uint32_t stored = table.hashes[index - table.first_hashed];
        if ((stored | 1) == (hash | 1) && defines(object, index, name, is_old))
            return &object->symbols[index];
        if (stored & 1)
            break;
    }
    return NULL;
}

static Elf64_Sym *find_symbol(const struct object *object, const char *name, bool is_old)
{
    if (object->gnu_hash)
        return search_gnu_hash(object, name, is_old);
    for (uint32_t index = 1; index < object_symbol_count(object); index++) {
        if (defines(object, index, name, is_old))
            return &object->symbols[index];
    }
    return NULL;
}

Elf64_Sym *object_symbol(const struct object *object, const char *name)
{
    return find_symbol(object, name, false);
}

static void *function_of(const struct object *object, const Elf64_Sym *symbol)
{
    if (!symbol)
        return NULL;
    uintptr_t address = object->bias + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(void))address)();
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? (void *)address : NULL;
}

void *object_function(const struct object *object, const char *name)
{
    return object ? function_of(object, object_symbol(object, name)) : NULL;
}

const void *object_variable(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = object ? object_symbol(object, name) : NULL;
    return symbol ? (const void *)(object->bias + symbol->st_value) : NULL;
}

void *object_old_function(const struct object *object, const char *name)
{
    return function_of(object, find_symbol(object, name, true));
}

const struct object *objects_definer(const struct objects *objects, const struct object *previous,
                                     const char *name)
{
    FOR_EACH (object, objects->all) {
        if ((!previous || object > previous) && object_symbol(object, name))
            return object;
    }
    return NULL;
}

const struct object *objects_next_definer(const struct objects *objects, const char *name)
{
    return objects_definer(objects, is_attached() ? NULL : objects->shim, name);
}

static const Elf64_Phdr *segment_at(const struct object *object, Elf64_Word type,
                                    const void *address)
{
    for (const Elf64_Phdr *segment = object->segments;
         segment < object->segments + object->segment_count; segment++) {
        if (segment->p_type == type &&
            (uintptr_t)address - object->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool object_holds(const struct object *object, const void *address)
{
    return segment_at(object, PT_LOAD, address) != NULL;
}

struct range object_extent(const struct object *object)
{
    struct range extent = {UINTPTR_MAX, 0};
    for (const Elf64_Phdr *segment = object->segments;
         segment < object->segments + object->segment_count; segment++) {
        uintptr_t start = object->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            extent = (struct range){lower(extent.start, start),
                                    higher(extent.end, start + segment->p_memsz)};
    }
    return extent;
}

struct range object_data(const struct object *object)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        uintptr_t start = object->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            return (struct range){start, start + segment->p_filesz};
    }
    return (struct range){0};
}

/* Gives a segment's pages their own protection plus `extra`. Like the loader, it leaves out the
 * last part page of a segment that is read-only after relocation. */
static bool protect(const struct object *object, const Elf64_Phdr *segment, int extra)
{
    uintptr_t start = object->bias + segment->p_vaddr;
    uintptr_t end = start + segment->p_memsz;
    bool after_relocation = segment->p_type == PT_GNU_RELRO;
    start = kernel_page_of(start);
    end = after_relocation ? kernel_page_of(end) : end;
    int own = (segment->p_flags & PF_X ? PROT_EXEC : 0) |
              (segment->p_flags & PF_W && !after_relocation ? PROT_WRITE : 0);
    return SYS(mprotect, start, end - start, PROT_READ | own | extra) == 0;
}

void object_redefine(const struct object *object, const struct redirect *redirects, size_t count)
{
    const Elf64_Phdr *segment = segment_at(object, PT_LOAD, object->symbols);
    if (!segment || !protect(object, segment, PROT_WRITE))
        return;
    for (const struct redirect *redirect = redirects; redirect < redirects + count; redirect++) {
        Elf64_Sym *symbol = object_symbol(object, redirect->name);
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            symbol->st_value = (uintptr_t)redirect->target - object->bias;
    }
    protect(object, segment, 0);
}

/* An executable has its own copy of each library's variable that it names, such as xmlFree. */
static size_t pointers_set_by(const Elf64_Rela *relocation, const Elf64_Sym *symbol)
{
    uint32_t type = ELF64_R_TYPE(relocation->r_info);
    if (type == CPU_COPY_RELOCATION)
        return relocation->r_offset % sizeof(void *) ? 0 : symbol->st_size / sizeof(void *);
    return cpu_binds_symbol(type);
}

/* `opened` is the read-only segment that has been made writable, if any. */
static void rebind_slot(const struct object *object, void **slot, void *target,
                        const Elf64_Phdr **opened)
{
    const Elf64_Phdr *locked = segment_at(object, PT_GNU_RELRO, slot);
    if (locked && !*opened && protect(object, locked, PROT_WRITE))
        *opened = locked;
    const Elf64_Phdr *loaded = segment_at(object, PT_LOAD, slot);
    if (loaded && (loaded->p_flags & PF_W) && (!locked || *opened))
        *slot = target;
}

void object_rebind(const struct object *object,
                   void *(*choose)(const void *context, const char *name, const void *bound),
                   const void *context)
{
    const Elf64_Phdr *opened = NULL;
    for (size_t kind = 0; kind < COUNT_OF(object->relocations); kind++) {
        FOR_EACH (relocation, object->relocations[kind]) {
            const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
            void **slots = (void **)(object->bias + relocation->r_offset);
            for (size_t i = lower(pointers_set_by(relocation, symbol), MOST_POINTERS); i-- > 0;) {
                void *target = choose(context, object->names + symbol->st_name, slots[i]);
                if (target && target != slots[i])
                    rebind_slot(object, &slots[i], target, &opened);
            }
        }
    }
    if (opened)
        protect(object, opened, 0);
}

void loader_rebind(const struct object *loader,
                   void *(*choose)(const void *context, const char *name, const void *bound),
                   const void *context)
{
    for (const Elf64_Phdr *segment = loader->segments;
         segment < loader->segments + loader->segment_count; segment++) {
        if (segment->p_type != PT_GNU_RELRO || !protect(loader, segment, PROT_WRITE))
            continue;
        void **slots = (void **)(loader->bias + segment->p_vaddr);
        for (size_t i = 0; i < segment->p_memsz / sizeof *slots; i++) {
            void *target = choose(context, "", slots[i]);
            if (target)
                slots[i] = target;
        }
        protect(loader, segment, 0);
    }
}

const void *objects_variable(const void *objects, const char *name)
{
    return object_variable(objects_definer(objects, NULL, name), name);
}

size_t object_storage_bytes(const struct object *object)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_TLS)
            return object->segments[i].p_memsz;
    return 0;
}
