#include "report/analysis/resident_holders.h"
#include "stats/text/resident_parts.h"
#include "tests/support/made_up_sites.h"
#include "tests/support/test.h"

static struct scratch scratch;

static const struct {
    const char *program;
    const char *stack;
    bool is_shared;
    const char *name;
} sites[] = {
    {"java", "libjvm.so!os::commit_memory < libjvm.so!G1CollectedHeap::expand", false,
     "the Java heap (-Xmx)"},
    {"java", "libjvm.so!os::commit_memory < libjvm.so!CodeHeap::reserve", false,
     "Java's JIT code (-XX:ReservedCodeCacheSize)"},
    {"java", "libjvm.so!os::commit_memory < libjvm.so!metaspace::Metachunk::commit_up_to", false,
     "Java's classes (-XX:MaxMetaspaceSize)"},
    {"node",
     "v8::base::OS::SetPermissions < v8::internal::SemiSpace::GrowTo < "
     "v8::internal::Heap::Scavenge",
     false, "V8's young objects (--max-semi-space-size)"},
    {"postgres", "+0x10", true, "PostgreSQL's buffers (shared_buffers)"},
    {"game", "grow_pool < LevelGeneration::run", false, "grow_pool"},
    {"game", "make_ring < main", true, "make_ring"},
};

TEST_EACH(a_runtimes_pool_goes_by_its_setting_and_any_other_by_its_function, sites)
{
    struct profile *profile = made_up_profile();
    struct process *process = profile->processes.rows;
    struct site_row *row = made_up_site(profile, sites[_i].stack, 40 * MIB);
    row->resident_bytes = process->mapped.resident_bytes = 30 * MIB;
    row->shared_bytes = sites[_i].is_shared ? 30 * MIB : 0;
    process->program = sites[_i].program;
    process->sites.mapped_rows.rows = row;
    process->sites.mapped_rows.count = 1;
    process->residency =
        (struct residency){true, .rss_bytes = 30 * MIB, .other_anonymous_bytes = 30 * MIB};

    resident_holders_find(process, &(struct site_options){0}, &scratch);
    ck_assert_uint_eq(process->sites.resident_holders.count, 1);
    const struct resident_holder *holder = process->sites.resident_holders.rows;
    ck_assert_str_eq(holder->name, sites[_i].name);
    ck_assert_int_eq(holder->bytes, 30 * MIB);
    ck_assert_int_eq(holder->part, sites[_i].is_shared ? PART_SHARED : PART_MAPPED);
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    ck_assert_int_eq(parts[holder->part].bytes, 30 * MIB);
    ck_assert_int_eq(parts[PART_OTHER].bytes, 0);
}
