/* Functions of many shapes, each called by the same few users. No name gives a wrapper away: those
 * that begin with via_ only pass a size on, and those with own_ allocate for themselves. An
 * argument says how many of the users run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

struct list {
    struct list *next;
    size_t bytes;
};

struct pool {
    char *next;
    char *end;
};

void *volatile kept;
struct list *headers;
struct pool pool;
struct pool buffer;
void *answer;
size_t total_bytes;
volatile size_t one = 1;

APART void *checked(void *block)
{
    if (!block) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return block;
}

APART size_t rounded(size_t bytes)
{
    return (bytes + 15) / 16 * 16;
}

APART void *via_check(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

APART void *via_helpers(size_t bytes)
{
    void *block = checked(calloc(1, rounded(bytes)));
    total_bytes += bytes;
    return block;
}

APART void *via_resize(void *old, size_t count, size_t each)
{
    void *block = realloc(old, count * each);
    if (!block)
        abort();
    return block;
}

APART void *via_aligned(size_t bytes)
{
    void *block;
    return posix_memalign(&block, 64, bytes) == 0 ? block : NULL;
}

APART int via_pointer(void **block, size_t bytes)
{
    *block = malloc(bytes);
    return *block ? 0 : -1;
}

APART void *via_header(const char *tag, size_t bytes)
{
    struct list *header = malloc(sizeof *header + bytes);
    if (!header) {
        puts(tag);
        return NULL;
    }
    *header = (struct list){headers, bytes};
    headers = header;
    return header + 1;
}

APART void *via_inner(int tries, size_t bytes)
{
    void *block = NULL;
    while (!block && tries-- > 0)
        block = malloc(bytes);
    return block;
}

void *(*volatile hook)(int, size_t) = via_inner;

APART void *via_layers(size_t bytes)
{
    char *block = hook(3, bytes);
    if (!block)
        abort();
    memset(block, 0, bytes);
    return block;
}

APART char *via_copy(const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = via_check(bytes);
    memcpy(copy, text, bytes);
    return copy;
}

static inline __attribute__((always_inline)) void *via_inlined(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

APART void via_refill(struct pool *from)
{
    enum { CHUNK_BYTES = 256 };
    from->next = malloc(CHUNK_BYTES);
    from->end = from->next + CHUNK_BYTES;
}

APART void *via_pool_alloc(struct pool *from, size_t bytes)
{
    if (bytes > (size_t)(from->end - from->next))
        via_refill(from);
    char *piece = from->next;
    from->next += bytes;
    return piece;
}

APART void *own_size(void *unused)
{
    void *block = via_resize(unused, 100, 20);
    total_bytes += 2000; /* or a tail call would leave it no frame */
    return block;
}

APART struct list *own_fields(size_t bytes)
{
    struct list *list = via_check(sizeof *list + bytes);
    list->bytes = bytes;
    return list;
}

APART void *own_keeping(size_t bytes)
{
    return kept = malloc(bytes);
}

APART void own_object(struct pool *object, size_t bytes)
{
    object->next = malloc(bytes);
    object->end = (char *)bytes;
}

APART void fill(char *block, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        block[i] = (char)i;
}

APART char *own_by_helper(size_t bytes)
{
    char *block = malloc(bytes);
    fill(block, bytes);
    return block;
}

APART char *own_by_library(size_t bytes)
{
    char *block = malloc(bytes);
    snprintf(block, bytes, "%zu", bytes);
    return block;
}

/* It leaves the block where a result would be. */
APART void own_without_result(size_t bytes)
{
    __asm__ volatile("" : : "r"(malloc(bytes)) : "memory");
}

APART void *own_for_one_caller(size_t bytes)
{
    return checked(malloc(bytes));
}

#define USER(name, bytes)                        \
    APART void name(void)                        \
    {                                            \
        size_t size = (bytes)*one;               \
        kept = via_check(size);                  \
        kept = via_helpers(size);                \
        kept = via_resize(NULL, size, 2);        \
        kept = via_aligned(size);                \
        via_pointer(&answer, size);              \
        own_object(&buffer, size / 2);           \
        kept = via_header(#name, size);          \
        kept = via_layers(size);                 \
        kept = via_copy(#name);                  \
        kept = via_inlined(size);                \
        kept = via_pool_alloc(&pool, 200 * one); \
        kept = own_size(NULL);                   \
        kept = own_fields(size);                 \
        kept = own_keeping(size);                \
        kept = own_by_helper(size);              \
        own_without_result(size);                \
        kept = own_by_library(size);             \
    }

USER(user_a, 32000)
USER(user_b, 16000)
USER(user_c, 1600)

int main(int argc, char **argv)
{
    void (*const users[])(void) = {user_a, user_b, user_c};
    for (int i = 0; i < (argc > 1 ? atoi(argv[1]) : 3); i++)
        users[i]();
    for (size_t bytes = 10; bytes < 15; bytes++)
        kept = own_for_one_caller(bytes * one);
    return 0;
}
