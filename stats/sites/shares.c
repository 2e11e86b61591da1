#include "stats/sites/shares.h"

#include "stats/record/balance.h"

static uint32_t row_for(struct shares *shares, const struct sampled_block *block)
{
    uint64_t key = ((uint64_t)(block->phase + 1) << 24 | block->site_stack) << 24 | block->stack;
    uint32_t link = (uint32_t)map_get(&shares->rows, key);
    struct stored_share *share =
        link ? NULL : table_append_link(shares->samples.record, TABLE_SHARES, &link);
    if (share) {
        share->site_stack = block->site_stack;
        share->stack = block->stack;
        share->phase = block->phase;
        map_put(&shares->rows, key, link);
    }
    return link - 1;
}

static struct amount implied_by(const struct sample *sample, int64_t size)
{
    return (struct amount){sample->weight.blocks - 1, sample->weight.bytes - size};
}

bool shares_add(struct shares *shares, const struct sampled_block *block, struct sample *sample)
{
    struct record *record = shares->samples.record;
    lock_take(&record->lock);
    sample->share = row_for(shares, block);
    lock_release(&record->lock);
    if (sample->share == NO_ROW || !samples_put(&shares->samples, block->address, sample))
        return false;
    struct stored_share *share = table_row(record, TABLE_SHARES, sample->share);
    lock_take(&record->lock);
    int64_t peak_number = shared_read(&record->header->peak_number);
    balance_allocate(&share->sampled.balance, (struct amount){1, block->size}, peak_number);
    balance_allocate(&share->implied.balance, implied_by(sample, block->size), peak_number);
    lock_release(&record->lock);
    return true;
}

static void add_free(struct share_part *part, struct amount amount, struct death death,
                     int64_t peak_number)
{
    balance_free(&part->balance, amount, peak_number);
    part->temporaries += death.is_temporary ? amount.blocks : 0;
    part->short_lived_bytes += death.is_short_lived ? amount.bytes : 0;
}

void shares_add_free(struct shares *shares, const struct sample *sample, struct death death)
{
    struct record *record = shares->samples.record;
    struct stored_share *share = table_row(record, TABLE_SHARES, sample->share);
    lock_take(&record->lock);
    int64_t peak_number = shared_read(&record->header->peak_number);
    add_free(&share->sampled, (struct amount){1, death.size}, death, peak_number);
    add_free(&share->implied, implied_by(sample, death.size), death, peak_number);
    lock_release(&record->lock);
}
