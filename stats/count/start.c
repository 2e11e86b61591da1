#include "stats/count/start.h"

#include "stats/count/history.h"
#include "stats/count/ledger.h"

#include <string.h>

static void store_text(struct record *record, const char *text, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof(struct stored_text)) {
        uint32_t row = table_append(record, TABLE_TEXT);
        if (row == NO_ROW)
            return;
        int64_t part = smaller(sizeof(struct stored_text), (int64_t)(bytes - done));
        memcpy(table_row(record, TABLE_TEXT, row), text + done, (size_t)part);
        record->header->text_bytes += part;
    }
}

bool record_start(struct record *record, const struct record_start *start)
{
    record->first_owner = start->first_owner;
    record->origin_room = start->origin_room;
    if (!ledger_start(record, start->inherited))
        return false;
    record->header->inherited_usable_bytes = start->inherited_usable_bytes;
    history_start(record, start->phase, footprint_level(record));
    store_text(record, start->text, start->text_bytes);
    shared_write(&record->header->magic, RECORD_MAGIC);
    return true;
}
