#include "report/launch/last_seen.h"

#include "stats/host/time_shift.h"

struct last_look {
    struct found_record record;
    struct observed observed;
    bool is_listed; /* in the listing that is under way */
};

GHashTable *last_seen_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static gboolean is_unlisted(void *key, void *value, void *unused)
{
    (void)key, (void)unused;
    struct last_look *look = value;
    bool was_listed = look->is_listed;
    look->is_listed = false;
    return !was_listed;
}

void last_seen_follow(GHashTable *last_seen, const GArray *records, int64_t since_ticks)
{
    FOR_EACH_ITEM (const struct found_record, record, records) {
        if (record->entry.replaced || record->entry.id.start_ticks < since_ticks)
            continue;
        void *key = GSIZE_TO_POINTER(record_key(record));
        struct last_look *look = g_hash_table_lookup(last_seen, key);
        if (!look)
            g_hash_table_insert(last_seen, key, look = g_new0(struct last_look, 1));
        look->is_listed = true;
        look->record = *record;
    }
    g_hash_table_foreach_remove(last_seen, is_unlisted, NULL);
}

static void look_at(void *key, void *value, void *now_ns)
{
    (void)key;
    struct last_look *look = value;
    if (!look->record.alive)
        return;
    struct observed seen = record_observe(&look->record, *(int64_t *)now_ns);
    /* Afterwards, since its pid may have gone to another. One that is ending has no memory. */
    look->record.alive = record_is_alive(&look->record);
    if (look->record.alive && seen.memory.rss_bytes > 0)
        look->observed = seen;
}

void last_seen_look(GHashTable *last_seen)
{
    g_hash_table_foreach(last_seen, look_at, &(int64_t){host_monotonic_ns()});
}

struct observed last_seen_of(GHashTable *last_seen, const struct found_record *record)
{
    struct last_look *look = g_hash_table_lookup(last_seen, GSIZE_TO_POINTER(record_key(record)));
    struct observed observed = look ? look->observed : (struct observed){0};
    observed.is_its_end = observed.alive;
    observed.alive = false;
    return observed;
}
