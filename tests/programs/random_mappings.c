/* Usage: random_mappings SEED
 * Maps, unmaps, protects and moves at random within one stretch of the address space. After each
 * round it takes a snapshot, and prints as JSON what /proc/self/maps says of that stretch, and what
 * a plain array of its pages says of the peak and of each function. */
#include "heaptally.h"
#include "tests/hazards/hazard.h"
#include "tests/programs/page_size.h"

#include <sys/mman.h>

enum { PAGES = 2048, ROUNDS = 6, STEPS = 1500, READ_WRITE = PROT_READ | PROT_WRITE };
enum state { HOLE, RESERVED, OF_FILE, BY_MAP, BY_PROTECT, BY_MOVE, STATES };

struct stretch {
    size_t first;
    size_t count;
};

static char *base;
static int file;
static uint8_t states[PAGES];
static long pages_in[STATES] = {[HOLE] = PAGES};
static long at_peak[STATES];

static size_t below(size_t bound)
{
    return (size_t)random() % bound;
}

static char *start_of(struct stretch stretch)
{
    return base + stretch.first * PAGE;
}

/* Lengths are rounded up to pages. */
static size_t bytes_of(struct stretch stretch)
{
    return stretch.count * PAGE - below(PAGE);
}

static struct stretch any_stretch(void)
{
    size_t count = 1 + below(below(20) ? 8 : 200);
    return (struct stretch){below(PAGES - count), count};
}

static void set_state(struct stretch stretch, enum state state)
{
    for (size_t page = stretch.first; page < stretch.first + stretch.count; page++) {
        pages_in[states[page]]--;
        pages_in[states[page] = (uint8_t)state]++;
    }
}

static long live_pages(const long *pages)
{
    return pages[BY_MAP] + pages[BY_PROTECT] + pages[BY_MOVE];
}

static void map(struct stretch stretch, enum state state)
{
    int flags = MAP_FIXED | MAP_PRIVATE | (state == OF_FILE ? 0 : MAP_ANONYMOUS);
    CHECK(mmap(start_of(stretch), bytes_of(stretch), state == RESERVED ? PROT_NONE : READ_WRITE,
               flags, state == OF_FILE ? file : -1, 0) == start_of(stretch));
    set_state(stretch, state);
}

static void unmap(struct stretch stretch)
{
    CHECK(munmap(start_of(stretch), bytes_of(stretch)) == 0);
    set_state(stretch, HOLE);
}

static void protect(struct stretch stretch, int protection)
{
    const uint8_t *hole = memchr(&states[stretch.first], HOLE, stretch.count);
    if (hole && !(stretch.count = (size_t)(hole - &states[stretch.first])))
        return;
    CHECK(mprotect(start_of(stretch), bytes_of(stretch), protection) == 0);
    for (size_t page = stretch.first; page < stretch.first + stretch.count; page++) {
        if (protection == PROT_NONE ? states[page] >= BY_MAP : states[page] == RESERVED)
            set_state((struct stretch){page, 1}, protection == PROT_NONE ? RESERVED : BY_PROTECT);
    }
}

/* One page is sure to lie within one of the kernel's mappings. */
static void move(struct stretch from, struct stretch to)
{
    enum state state = states[from.first];
    from.count = 1;
    if (state == HOLE || from.first - to.first < to.count)
        return;
    CHECK(mremap(start_of(from), PAGE, bytes_of(to), MREMAP_MAYMOVE | MREMAP_FIXED, start_of(to)) ==
          start_of(to));
    set_state(from, HOLE);
    set_state(to, state >= BY_MAP ? BY_MOVE : state);
}

static void take_step(void)
{
    static const int protections[] = {PROT_NONE, PROT_READ, READ_WRITE};
    static const enum state kinds[] = {RESERVED, OF_FILE, BY_MAP, BY_MAP};
    size_t choice = below(8);
    if (choice < 3)
        map(any_stretch(), kinds[below(4)]);
    else if (choice < 4)
        unmap(any_stretch());
    else if (choice < 7)
        protect(any_stretch(), protections[below(3)]);
    else
        move(any_stretch(), any_stretch());
    if (live_pages(pages_in) > live_pages(at_peak))
        memcpy(at_peak, pages_in, sizeof at_peak);
}

static void print_kernels_view(void)
{
    long bytes[STATES] = {0};
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);) {
        char *rest;
        char *start = (char *)strtoul(line, &rest, 16);
        char *end = (char *)strtoul(rest + 1, &rest, 16);
        start = start > base ? start : base;
        end = end < base + PAGES * PAGE ? end : base + PAGES * PAGE;
        if (start < end)
            bytes[strchr(rest, '/') ? OF_FILE : rest[1] == '-' ? RESERVED : BY_MAP] += end - start;
    }
    fclose(maps);
    printf("\"live_bytes\": %ld, \"reserved_bytes\": %ld, \"file_bytes\": %ld", bytes[BY_MAP],
           bytes[RESERVED], bytes[OF_FILE]);
}

static void print_function(const char *name, enum state state)
{
    printf(", \"%s\": {\"live_bytes\": %ld, \"at_peak_bytes\": %ld}", name,
           pages_in[state] * (long)PAGE, at_peak[state] * (long)PAGE);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    srandom((unsigned)strtoul(arguments[1], NULL, 10));
    file = memfd_create("file", 0);
    /* Far from where the kernel puts what others map, which would else fall into the holes. */
    base =
        mmap((void *)0x100000000000, PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(base != MAP_FAILED);
    set_state((struct stretch){0, PAGES}, RESERVED);
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++)
            take_step();
        heaptally_snapshot("");
        printf("%s{\"mapped\": {\"peak_bytes\": %ld, ", round ? ",\n" : "[",
               live_pages(at_peak) * (long)PAGE);
        print_kernels_view();
        printf("}");
        print_function("map", BY_MAP);
        print_function("protect", BY_PROTECT);
        print_function("move", BY_MOVE);
        printf("}");
    }
    puts("]");
    return 0;
}
