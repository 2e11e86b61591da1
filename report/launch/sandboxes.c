#include "report/launch/sandboxes.h"

#include "report/input/process_table.h"
#include "report/input/shared_memory.h"

#include <unistd.h>

static bool has_record(const char *folder)
{
    g_autoptr(GArray) records = records_in(folder);
    FOR_EACH_ITEM (const struct found_record, record, records)
        if (!record->entry.replaced && !record_is_given_up(record))
            return true;
    return false;
}

void sandboxes_find(GPtrArray *folders)
{
    g_autoptr(GHashTable) in_use = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) tree = process_tree_read(getpid());
    FOR_EACH_ITEM (const struct visible_process, process, tree) {
        void *folder = (void *)shared_memory_of(process->id.pid);
        if (folder && !shared_memory_is_own(folder) && g_hash_table_add(in_use, folder) &&
            !g_ptr_array_find(folders, folder, NULL))
            g_ptr_array_add(folders, folder);
    }
    for (guint i = folders->len; i-- > 0;)
        if (!g_hash_table_contains(in_use, folders->pdata[i]) && !has_record(folders->pdata[i]))
            shared_memory_release(g_ptr_array_remove_index_fast(folders, i));
}

GArray *sandboxes_records(const GPtrArray *folders)
{
    GArray *records = records_list();
    FOR_EACH_POINTER (const char, folder, folders) {
        g_autoptr(GArray) inside = records_in(folder);
        g_array_append_vals(records, inside->data, inside->len);
    }
    return records;
}
