#include "interpose/mapped/range_map.h"

#include "stats/host/pages.h"

enum { NODES_PER_SPARE = 16, MOST_SPARES = 256, LEAST_INDEXED_NODES = 128 };

struct range_node {
    struct mapped_range range; /* its end is 0 while it is spare */
    uint8_t height;
    struct {
        struct range_node *next;
        struct range_node *previous;
    } links[];
};

/* NULL stands before the first node. */
static struct range_node **link_after(struct range_map *map, struct range_node *node, int level)
{
    return node ? &node->links[level].next : &map->first[level];
}

static bool ends_by(const struct range_node *node, uintptr_t address)
{
    return node && node->range.span.end <= address;
}

static struct range_node **index_slot(const struct range_map *map, uintptr_t start)
{
    return &map->index[hash_bits(start / PAGE_BYTES, map->index_bits)];
}

/* The index may be replaced meanwhile, but a prefetch never faults. */
void range_map_expect(const struct range_map *map, uintptr_t start)
{
    uintptr_t index = (uintptr_t)shared_read(&map->index);
    if (index)
        __builtin_prefetch(
            (void *)(index + sizeof(void *) *
                                 hash_bits(start / PAGE_BYTES, shared_read(&map->index_bits))));
}

static void index_node(struct range_map *map, struct range_node *node)
{
    if (map->index)
        *index_slot(map, node->range.span.start) = node;
}

/* Keeps two slots for each node, once there are enough for a search to be slow. */
static void grow_index(struct range_map *map)
{
    unsigned bits = 64 - (unsigned)__builtin_clzl((uint64_t)(2 * map->nodes_made));
    if (map->nodes_made < LEAST_INDEXED_NODES || bits <= map->index_bits)
        return;
    struct range_node **index = pages_map(sizeof(void *) << bits);
    if (!index)
        return;
    pages_unmap(map->index, sizeof(void *) << map->index_bits);
    shared_write(&map->index_bits, bits);
    shared_write(&map->index, index);
    for (struct range_node *node = map->first[0]; node; node = node->links[0].next)
        index_node(map, node);
}

/* Moves map->before to just below the range that starts there, if the index has one. */
static bool go_to_start(struct range_map *map, uintptr_t start)
{
    const struct range_node *node = map->index ? *index_slot(map, start) : NULL;
    if (!node || node->range.span.start != start || node->range.span.end == 0)
        return false;
    __builtin_prefetch(node->links[0].next, 1);
    map->before = node->links[0].previous;
    return true;
}

static bool stands_at(struct range_map *map, uintptr_t address)
{
    return (!map->before || ends_by(map->before, address)) &&
           !ends_by(*link_after(map, map->before, 0), address);
}

/* Returns the first node that ends above the address, and leaves the one below in map->before. */
static struct range_node *seek(struct range_map *map, uintptr_t address)
{
    if (!stands_at(map, address) && !go_to_start(map, address)) {
        struct range_node *node = NULL;
        for (int level = RANGE_LEVELS; level-- > 0;)
            while (ends_by(*link_after(map, node, level), address))
                node = *link_after(map, node, level);
        map->before = node;
    }
    return *link_after(map, map->before, 0);
}

const struct mapped_range *range_map_find(struct range_map *map, uintptr_t address)
{
    return (const struct mapped_range *)seek(map, address);
}

const struct mapped_range *range_map_after(const struct mapped_range *range)
{
    return (const struct mapped_range *)((const struct range_node *)range)->links[0].next;
}

static void make_spare(struct range_map *map, struct range_node *node)
{
    shared_write(&node->range.span.end, 0);
    shared_write(&node->links[0].next, map->spare[node->height - 1]);
    shared_write(&map->spare[node->height - 1], node);
}

/* Nodes of one height lie together, so that the few that every search passes fill few pages. */
static void add_spares(struct range_map *map, int height)
{
    size_t node_bytes = sizeof(struct range_node) + (size_t)height * 2 * sizeof(void *);
    size_t count = (size_t)larger(smaller(map->nodes_made / NODES_PER_SPARE, MOST_SPARES), 1);
    char *nodes = scratch_take(&map->memory, count, node_bytes);
    for (; nodes && count > 0; map->nodes_made++) {
        struct range_node *node = (struct range_node *)(nodes + --count * node_bytes);
        node->height = (uint8_t)height;
        make_spare(map, node);
    }
    if (nodes)
        grow_index(map);
}

struct range_list range_map_as_list(const struct range_map *map)
{
    return (struct range_list){(uintptr_t)&map->first[0], offsetof(struct range_node, range.site),
                               offsetof(struct range_node, links)};
}

/* Each level has a quarter of the nodes of the one below. */
static struct range_node *new_node(struct range_map *map)
{
    map->random = map->random * UINT64_C(6364136223846793005) + 1;
    int height = (int)smaller(1 + __builtin_clzl(map->random | 1) / 2, RANGE_LEVELS);
    if (!map->spare[height - 1])
        add_spares(map, height);
    struct range_node *node = map->spare[height - 1];
    if (node)
        shared_write(&map->spare[height - 1], node->links[0].next);
    return node;
}

static void link_in(struct range_map *map, struct range_node *node)
{
    struct range_node *previous = map->before;
    for (int level = 0; level < node->height; level++) {
        while (previous && previous->height <= level)
            previous = previous->links[level - 1].previous;
        struct range_node *next = *link_after(map, previous, level);
        node->links[level].next = next;
        node->links[level].previous = previous;
        if (next)
            next->links[level].previous = node;
        shared_write(link_after(map, previous, level), node);
    }
    index_node(map, node);
}

/* Behind map->before. */
static bool insert(struct range_map *map, const struct mapped_range *range)
{
    struct range_node *node = new_node(map);
    if (!node)
        return false;
    node->range = *range;
    link_in(map, node);
    return true;
}

static int64_t bytes_of(struct range span)
{
    return (int64_t)(span.end - span.start);
}

/* It is not map->before. */
static void discard(struct range_map *map, struct range_node *node)
{
    for (int level = 0; level < node->height; level++) {
        struct range_node *next = node->links[level].next;
        struct range_node *previous = node->links[level].previous;
        shared_write(link_after(map, previous, level), next);
        if (next)
            next->links[level].previous = previous;
    }
    make_spare(map, node);
}

static void remove_node(struct range_map *map, struct range_node *node)
{
    map->on_change(&node->range, (struct amount){-1, -bytes_of(node->range.span)});
    discard(map, node);
}

/* Only one of its ends changes. */
static void move_edge(struct range_map *map, struct range_node *node, struct range span)
{
    int64_t old_bytes = bytes_of(node->range.span);
    shared_write(&node->range.span.start, span.start);
    shared_write(&node->range.span.end, span.end);
    index_node(map, node);
    map->on_change(&node->range, (struct amount){0, bytes_of(node->range.span) - old_bytes});
}

/* Makes two ranges of the node that the latest search found. Without memory the lower is lost. */
static bool split(struct range_map *map, struct range_node *node, uintptr_t address)
{
    struct mapped_range head = node->range;
    head.span.end = address;
    if (!insert(map, &head)) {
        move_edge(map, node, (struct range){address, node->range.span.end});
        return false;
    }
    shared_write(&node->range.span.start, address);
    index_node(map, node);
    map->on_change(&head, (struct amount){.blocks = 1});
    return true;
}

bool range_map_clear(struct range_map *map, struct range span)
{
    bool had_memory = true;
    for (struct range_node *node;
         (node = seek(map, span.start)) && node->range.span.start < span.end;) {
        struct range *old = &node->range.span;
        if (old->start < span.start && old->end > span.end)
            had_memory = split(map, node, span.start);
        else if (old->start < span.start)
            move_edge(map, node, (struct range){old->start, span.start});
        else if (old->end > span.end)
            move_edge(map, node, (struct range){span.end, old->end});
        else
            remove_node(map, node);
    }
    return had_memory;
}

static bool continues(const struct mapped_range *first, const struct mapped_range *second)
{
    return first->span.end == second->span.start && first->birth == second->birth &&
           first->site == second->site && first->kind == second->kind &&
           first->stays_behind == second->stays_behind;
}

bool range_map_put(struct range_map *map, struct mapped_range range)
{
    /* The kernel puts a new range just below another. */
    if (!stands_at(map, range.span.start))
        go_to_start(map, range.span.end);
    bool had_memory = range_map_clear(map, range.span);
    struct range_node *previous = map->before;
    struct range_node *following = *link_after(map, previous, 0);
    bool joins_following = following && continues(&range, &following->range);
    if (previous && continues(&previous->range, &range)) {
        move_edge(map, previous, (struct range){previous->range.span.start, range.span.end});
        if (joins_following) {
            shared_write(&previous->range.span.end, following->range.span.end);
            map->on_change(&range, (struct amount){.blocks = -1});
            discard(map, following);
        }
    } else if (joins_following) {
        move_edge(map, following, (struct range){range.span.start, following->range.span.end});
    } else if (insert(map, &range)) {
        map->on_change(&range, (struct amount){1, bytes_of(range.span)});
    } else {
        return false;
    }
    return had_memory;
}

/* Only the lowest list of next nodes is sure to be whole, so all else is made anew. */
void range_map_inherit(struct range_map *map, uint32_t (*site)(void))
{
    struct range_node *next = map->first[0];
    *map = (struct range_map){.on_change = map->on_change, .random = map->random};
    for (struct range_node *node; (node = next);) {
        struct mapped_range *range = &node->range;
        next = node->links[0].next;
        map->nodes_made++;
        /* The fork may have come in the middle of a split or a join. */
        range->span.start =
            higher(range->span.start, map->before ? map->before->range.span.end : 0);
        if (range->stays_behind || range->span.start >= range->span.end) {
            make_spare(map, node);
            continue;
        }
        range->site = range->kind == MAPPED_ANONYMOUS ? site() : NO_ROW;
        map->on_change(range, (struct amount){1, bytes_of(range->span)});
        link_in(map, node);
        map->before = node;
    }
}
