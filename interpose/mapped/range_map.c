#include "interpose/mapped/range_map.h"

#include <string.h>

struct range_node {
    struct mapped_range range;
    uint8_t height;
    struct range_node *next[];
};

static struct range_node **link_after(struct range_map *map, struct range_node *node, int level)
{
    return node ? &node->next[level] : &map->first[level];
}

static bool ends_by(const struct range_node *node, uintptr_t address)
{
    return node && node->range.span.end <= address;
}

/* Calls mostly come close to the one before, so the search starts as low as it can. */
static struct range_node *seek(struct range_map *map, uintptr_t address)
{
    int level = 0;
    while (level < RANGE_LEVELS && ((map->before[level] && !ends_by(map->before[level], address)) ||
                                    ends_by(*link_after(map, map->before[level], level), address)))
        level++;
    struct range_node *node = level < RANGE_LEVELS ? map->before[level] : NULL;
    while (level-- > 0) {
        while (ends_by(*link_after(map, node, level), address))
            node = *link_after(map, node, level);
        map->before[level] = node;
    }
    return *link_after(map, map->before[0], 0);
}

const struct mapped_range *range_map_find(struct range_map *map, uintptr_t address)
{
    return (const struct mapped_range *)seek(map, address);
}

const struct mapped_range *range_map_after(const struct mapped_range *range)
{
    return (const struct mapped_range *)((const struct range_node *)range)->next[0];
}

struct range_list range_map_as_list(const struct range_map *map)
{
    return (struct range_list){(uintptr_t)&map->first[0], offsetof(struct range_node, range.site),
                               offsetof(struct range_node, next)};
}

/* Each level has a quarter of the nodes of the one below. */
static struct range_node *new_node(struct range_map *map)
{
    map->random = map->random * UINT64_C(6364136223846793005) + 1;
    int height = (int)smaller(1 + __builtin_clzl(map->random | 1) / 2, RANGE_LEVELS);
    struct range_node *node = map->spare[height - 1];
    if (node)
        shared_write(&map->spare[height - 1], node->next[0]);
    else
        node = scratch_take(&map->memory, 1, sizeof *node + (size_t)height * sizeof(void *));
    if (node)
        node->height = (uint8_t)height;
    return node;
}

/* Behind the nodes in map->before. */
static bool insert(struct range_map *map, const struct mapped_range *range)
{
    struct range_node *node = new_node(map);
    if (!node)
        return false;
    node->range = *range;
    for (int level = 0; level < node->height; level++) {
        struct range_node **link = link_after(map, map->before[level], level);
        node->next[level] = *link;
        shared_write(link, node);
    }
    return true;
}

static int64_t bytes_of(struct range span)
{
    return (int64_t)(span.end - span.start);
}

/* The node is the one behind those in map->before. */
static void discard(struct range_map *map, struct range_node *node)
{
    for (int level = node->height; level-- > 0;) {
        struct range_node **link = link_after(map, map->before[level], level);
        if (*link == node)
            shared_write(link, node->next[level]);
    }
    shared_write(&node->next[0], map->spare[node->height - 1]);
    shared_write(&map->spare[node->height - 1], node);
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
    bool had_memory = range_map_clear(map, range.span);
    struct range_node *previous = map->before[0];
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

void range_map_inherit(struct range_map *map, uint32_t (*site)(void))
{
    memset(map->before, 0, sizeof map->before);
    map->memory = (struct scratch){0};
    uintptr_t end = 0;
    for (struct range_node *node; (node = *link_after(map, map->before[0], 0));) {
        struct mapped_range *range = &node->range;
        /* The fork may have come in the middle of a split or a join. */
        range->span.start = higher(range->span.start, end);
        if (range->stays_behind || range->span.start >= range->span.end) {
            discard(map, node);
            continue;
        }
        range->site = range->kind == MAPPED_ANONYMOUS ? site() : NO_ROW;
        map->on_change(range, (struct amount){1, bytes_of(range->span)});
        end = range->span.end;
        for (int level = 0; level < node->height; level++)
            if (*link_after(map, map->before[level], level) == node)
                map->before[level] = node;
    }
}
